#!/usr/bin/env bats
# The manual as its reader sees it. Its examples run in live/manual.bats.
# bats file_tags=one_build
load helpers

# mdoc takes a word such as Dx or An for a macro, even among a macro's arguments.
@test "the manual prints each option and each list's heading as it is written" {
	shown=$(mandoc -T ascii -O width=1000 "$ROOT/man/uprobe.8" | sed 's/.\x08//g')
	while read -r text; do
		has "$shown" "$text"
	done < <(sed -nE 's/\\&//g; s/^\.(It )?Fl ([A-Za-z]+).*/-\2/p; s/^\.It ([A-Z][a-z]* [a-z]+ [a-z ]+)$/\1/p' "$ROOT/man/uprobe.8")
	lacks "$shown" DragonFly
}
