# For the X.fixtures in this folder. C and C++ get pointer authentication and BTI.

ARM64_FLAGS=(--target=aarch64-linux-gnu -fuse-ld=lld -march=armv8.3-a -mbranch-protection=standard)

arm64_cc() { clang "${ARM64_FLAGS[@]}" "$@"; }
arm64_cxx() { clang++ "${ARM64_FLAGS[@]}" "$@"; }

# arm64_go BUILD_ARGUMENT...: the runtime is slow to compile, so Go's cache is kept under build/.
arm64_go() {
	GOARCH=arm64 CGO_ENABLED=0 GOCACHE=$ROOT/build/go/cache GOENV=off GOFLAGS='' GOPROXY=off \
		GOTOOLCHAIN=local go build "$@"
}
