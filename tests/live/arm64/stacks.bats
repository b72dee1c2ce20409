# Stacks against gdb, and copied bytes, on arm64. Return addresses are signed.
# bats file_tags=core
load ../helpers
load ../stacks
load ../values

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

@test "C, C++ and Go have gdb's stacks, after they have ended" {
	like_gdb calls.gdb -x ./calls leaf stack -- "${PAUSING[@]}" ./calls
	like_gdb calls-cxx.gdb -x ./calls-cxx leaf stack -- ./calls-cxx
	like_gdb calls-go.gdb -x ./calls-go main.leaf stack -- ./calls-go
}

@test "a stack goes through a signal, also one in the vDSO, and caller is the link register" {
	[[ $(stacks -x ./calls leaf stack caller -- ./calls signal) == 'stack=main;'*'raise;'*';handle;leaf caller=handle+0x'* ]]
	[[ $(stacks -x ./calls leaf stack -- ./calls vdso) == 'stack=main;spin;'*'clock_gettime;'*';handle_in_range;leaf' ]]
}

@test "bytes are read at the entry and the return, and never shown as false zeros" {
	[[ $(values -x ./buffers put b=arg1:bytes:arg2 -- ./buffers put | sed -n 4p) == @('b="the very end"'|'b="the very"...') ]]
	same "$(values -bx -m 6 ./buffers receive b=arg2:bytes:retval -- ./buffers receive | xargs)" 'b=cc b=bbb b=aaaa'
}

@test "a read that fails is a fault, and a 0 that was read is 0" {
	same "$(values -x ./edges look n=+0\(arg1\):u32 -- ./edges edges | sed 's/n=//' | xargs)" \
		'(fault) (fault) (fault) 0 0 (fault) (fault) (fault) 858927408'
}
