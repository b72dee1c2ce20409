# The check of the source's layers, which make lint runs, must notice each kind of breach.
# shellcheck disable=SC2154 # bats' run sets $stderr
load helpers

# bats file_tags=own_build

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	(cd "$ROOT" && cp --parents ./*.[ch] ./*/*.[ch] docs/design.md "$OLDPWD")
}

# breach FILE LINE CAUSE
breach() {
	cp "$1" saved
	echo "$2" >>"$1"
	refuses 1 "$1: $3" "$ROOT/tests/tools/check-layers" .
	mv saved "$1"
}

@test "an include of a later layer or of a neighbour, an exit, a machine and a second struct of one name are named" {
	exits 0 "$ROOT/tests/tools/check-layers" .
	breach names.h '#include "find/target.h"' 'includes find/target.h'
	breach elfparse.c '#include "tracefs.h"' 'includes tracefs.h'
	breach stack/unwind.c 'void f(void) { exit(2); }' 'calls exit()'
	breach plan/plan.c 'int x86 = EM_X86_64;' 'names EM_X86_64'
	breach stack/unwind.h 'struct event { int n; };' 'defines struct event'
	mkdir extra && touch extra/new.c
	refuses 1 'extra/ is in no layer' "$ROOT/tests/tools/check-layers" .
}

@test "a circle of modules is named, be it closed by an include or by a declaration" {
	cp find/got.c saved
	for line in '#include "find/modules.h"' 'void modules_close(struct module *first);'; do
		echo "$line" | cat saved - >find/got.c
		refuses 1 'find/: has a circle of modules' "$ROOT/tests/tools/check-layers" .
		has "$stderr" 'find/got -> find/'
	done
}
