#!/usr/bin/env bats
# Python 3.11's function__entry, which misses most calls alone.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

# interpreter FILE DEFINITION [LINKER_ARGUMENT...]: a library with Python's markers.
interpreter() {
	gcc -shared -fPIC -o "$1" "${@:3}" -x c - <<-END
		#include <sys/sdt.h>
		$2
		void evaluate(void)
		{
			DTRACE_PROBE(python, function__entry);
			DTRACE_PROBE(python, line);
			DTRACE_PROBE(python, function__return);
		}
	END
}

# release HEX_VERSION
release() { echo "const unsigned long Py_Version = $1;"; }

# probed ARGUMENT...: the markers of a dry run, on one line.
probed() { uprobe -nU "$@" 2>&1 | sed -n 's/.* is python://p' | sort | xargs; }

@test "the system's Python is judged by the release that it tells itself, under any name" {
	cp /usr/bin/python3 renamed
	if [[ $(/usr/bin/python3 -V) == 'Python 3.11.'* ]]; then
		refuses 1 'function__return sees them all' uprobe -nUx ./renamed function__entry
	else
		lacks "$(uprobe -nUx ./renamed function__entry 2>&1)" 3.11
	fi
}

@test "it is skipped in every mode, unless python:line is selected too or -f is given" {
	interpreter python "$(release 0x030b09f0)"
	scratch_tracefs
	for mode in -U -cU -tU; do
		refuses 1 'function__return sees them all; -f forces it' uprobe $mode ./python entry
	done
	same "$(probed ./python function__)" function__return
	same "$(probed ./python 'entry\|line')" 'function__entry line'
	exits 0 uprobe -lU ./python entry
	has "$output" $'\tcount\tpython:function__entry'
	exits 0 uprobe -fU -g mine ./python entry
	has "$stderr" 'forced (count): Python 3.11 leaves out'
	lacks "$stderr" unsafe
	same "$(uprobe -qCnU ./python entry)" -:mine/entry_1
}

@test "the release is taken from any symbol table, and other releases are left alone" {
	echo '{ local: *; };' >hidden.map
	interpreter hidden "$(release 0x030b00f0)" -Wl,--version-script=hidden.map
	interpreter narrow "$(release 0x030b00f0)" -m32 -nostdlib -idirafter "/usr/include/$(gcc -dumpmachine)"
	strip -o stripped hidden
	for words in ./hidden ./narrow '-S hidden ./stripped'; do
		# shellcheck disable=SC2086 # several words
		refuses 1 function__return uprobe -nU $words entry
	done
	exits 0 uprobe -nU ./stripped entry
	has "$stderr" "may miss hits: no symbol tells Python's release"
	for definition in "$(release 0x030f00f0)" 'void Py_GetVersion(void) {}'; do
		interpreter libpython3.11.so "$definition"
		exits 0 uprobe -nU ./libpython3.11.so entry
		lacks "$stderr" function__return
	done
}
