# USDT markers on arm64.
# bats file_tags=core
load ../helpers

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

@test "every form of operand gives its value, and a semaphore is set" {
	exits 0 uprobe -qtU ./forms . -- ./forms
	same "$(cut -f 6 <<<"$output")" "$(
		cat <<-'END'
			arg1=127 arg2=-3 arg3=253 arg4=0
			arg1=-22 arg2=11 arg3=33 arg4=127 arg5=0
			arg1=-7 arg2=8192 arg3=16
			arg1=11 arg2=-22
			arg4=127
		END
	)"
	exits 0 uprobe -tUx ./till sale arg1 arg2:string -- sh -c './till >out'
	same "$(cut -f 6 <<<"$output" | xargs) $(./till)" 'arg1=-1 arg2=tea arg1=0 arg2=tea arg1=1 arg2=milk sold 0'
}
