#!/usr/bin/env bats
# The manual as its reader sees it. Its examples run in live/manual.bats.
# bats file_tags=one_build
load helpers

# render PAGE [OPTION...]: as plain text.
render() { mandoc -T ascii "${@:2}" "$1" | sed 's/.\x08//g'; }

# mdoc takes a word such as Dx or An for a macro, even among a macro's arguments.
@test "both pages print each option and each heading as it is written" {
	for page in "$ROOT"/man/uprobe.{8,7}; do
		shown=$(render "$page" -O width=1000)
		while read -r text; do
			has "$shown" "$text"
		done < <(sed -nE 's/\\&//g; s/^\.(It )?Fl ([A-Za-z]+).*/-\2/p
			s/^\.(It|Ss) ([A-Z][a-z]* [a-z]+ [a-z ?]+)$/\2/p' "$page")
		lacks "$shown" DragonFly
	done
}

# It is read during an incident. Exact rules belong in uprobe(7), which has no limit.
@test "uprobe(8) has at most 4,500 words" {
	words=$(render "$ROOT/man/uprobe.8" | wc -w)
	echo "it has $words"
	((words > 0 && words <= 4500))
}
