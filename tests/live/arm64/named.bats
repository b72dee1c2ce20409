# Named parameters and inlined copies on arm64.
# bats file_tags=core
load ../helpers

@test "members, a global at a line, and copies, optimised or not" {
	odd=$(grep -n 'odd \*/' "$SOURCES/named/main.c" | cut -d : -f 1)
	for program in "$FIXTURES"/{slow,fast}; do
		exits 0 uprobe -tx -o rows "$program" charge bill.id bill.guest.name bill.tip retries -- "$program"
		same "$(cut -f 6 rows)" \
			$'id=1 name="ann" tip=-3 retries=-2\nid=2 name=(fault) tip=9 retries=-2'
		exits 0 uprobe -t -o rows "$program" "main.c:$odd" sink -- "$program"
		same "$(cut -f 6 rows | head -n 1)" sink=298
		exits 0 uprobe -cax -o rows "$program" tax -- "$program"
		same "$(<rows)" $'4\ttax'
	done
}
