package main
func half(n int) int { return n / 2 }
func target(n int) int { if n <= 0 { panic("no") }; return half(n) }
func main() { target(1) }
