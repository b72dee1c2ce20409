# Writes a run of 20 or more x or y as x*COUNT.
shortened() {
	awk '{
		while (match($0, /xxxxxxxxxxxxxxxxxxxx+|yyyyyyyyyyyyyyyyyyyy+/))
			$0 = substr($0, 1, RSTART) "*" RLENGTH substr($0, RSTART + RLENGTH)
		print
	}'
}

# values ARGUMENT...: what uprobe -t shows of the arguments, so shortened, where there are any.
values() {
	uprobe -t -o rows "$@" >/dev/null &&
		cut -f 6 rows | sed 's/ *us=[0-9.]*$//; /^$/d' | shortened
}
