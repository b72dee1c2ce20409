#!/usr/bin/env bats
# What is concluded from the kernel's version, as distributions spell it.
# bats file_tags=own_build

load helpers

setup_file() {
	gcc -D_GNU_SOURCE -I"$ROOT" -o "$BATS_FILE_TMPDIR/holds" "$ROOT/kernel/kernel_version.c" \
		"$SOURCES/uname.c" -x c - <<-'END'
		#include "kernel/kernel_version.h"
		int main(int count, char **words)
		{
			return !(count > 1 ? kernel_is_before(words[1]) : kernel_uretprobes_trip_seccomp());
		}
	END
}

# among 'RELEASE...' [VERSION]: those before VERSION, or else those where seccomp is tripped.
among() {
	local release

	for release in $1; do
		if FAKE_RELEASE=$release "$BATS_FILE_TMPDIR/holds" "${@:2}"; then echo "$release"; fi
	done | xargs
}

@test "releases are ordered by their numbers, whatever follows those" {
	local older='3.10.0-1160.el7.x86_64 4.9.337 4.19.0-27-amd64 4.20.17 5.3.18-150300.59-default'

	same "$(among "$older 5.4 5.4.0-216-generic 5.4-rc1 5.10.0-32-amd64 6.1.0 10.0.1" 5.4)" "$older"
}

@test "return probes trip seccomp on x86-64 from 6.11 until each series got the fix" {
	local harmful='6.11.0-19-generic 6.11.11 6.12.9+bpo-amd64 6.12.13-amd64 6.13-amd64 6.13.2-arch1-1'
	local harmless='5.10.0 6.1.112 6.2.0 6.10.14 6.12.14 6.12.100+deb13-amd64 6.13.3 6.13.12 6.14.0 7.0.0'

	same "$(FAKE_MACHINE=x86_64 among "$harmful $harmless")" "$harmful"
	same "$(FAKE_MACHINE=aarch64 among "$harmful")" ''
}
