#!/usr/bin/env bats
# Everyday questions, asked of real programs.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load runs
load servers
load values

setup() {
	live_setup
	cp "$FIXTURES"/* .
}

# get PORT PATH
get() {
	exec 7<>"/dev/tcp/127.0.0.1/$1"
	printf 'GET %s HTTP/1.0\r\n\r\n' "$2" >&7
	cat <&7 >/dev/null
}

finish() {
	kill -TERM "$run"
	ends_with 0 "$run"
}

@test "sqlite: slow statements, also of 5,000 bytes" {
	slow='WITH RECURSIVE c(i) AS (VALUES(1) UNION ALL SELECT i+1 FROM c LIMIT 50000) SELECT max(i) FROM c'
	# The shell hands the statements of that table to sqlite3_exec(), as applications do.
	exits 0 values -bx -w 'us > 10000 && sql ~ "*WITH*"' libsqlite3 sqlite3_exec sql=arg2:string -- sqlite3 :memory: \
		"CREATE TABLE selftest(tno, op, cmd, ans);
		INSERT INTO selftest VALUES (1, 'run', '$slow', '50000'), (2, 'run', '$slow -- ' || printf('%.5000c', 'x'), '50000')" \
		.selftest
	same "$(grep sql= <<<"$output")$stderr" "sql=\"$slow\""$'\n'"sql=\"$slow -- x*$((508 - ${#slow}))\"..."
}

# bats test_tags=long
@test "redis: percentiles of its commands, and counts for a script" {
	hide_debug_files
	serve_redis
	start out -cbxP -p "$server" redis-server processCommand
	redis-cli -r 20 ping >/dev/null
	finish
	same "$(awk '$5 <= $6 && $6 <= $7 && $7 <= $4 && $5 > 0 { print $1, $9 }' out)" '20 processCommand'
	start none -cj -I 1 -o counts.json -p "$server" libc '^\(read\|write\)$'
	redis-cli -r 20 ping >/dev/null
	finish
	same "$(jq -s 'map(select(.function == "write").calls) | add' counts.json)" 20
}

# bats test_tags=long
@test "nginx and curl: a histogram over its workers, and plaintext with its NUL" {
	serve_nginx
	start out -cbx -H us -p "$server" nginx ngx_http_process_request
	for _ in 1 2 3 4 5; do get 80 /page; done
	finish
	same "$(awk '$2 == 2 * $1 { sum += $3 } END { print sum }' out)" 5
	exits 0 values -bx libssl SSL_read buf=arg2:bytes:retval -- curl -sk https://localhost/page
	has "$output" 'buf="HTTP/1.1 200 OK\x0d\x0a'
	has "$output" 'plain\x00text"'
}

@test "a stripped Go server: a string, and no more than it" {
	serve 8081 ./server 8081
	start out -tbx ./server main.route path=arg1:str retval:str
	get 8081 '/api/users?id=7'
	finish
	output=$(<out)
	same "$(hits_shown)" $'entry main.route path="/api/users"\nreturn main.route retval="api/users" us=N'
}

# bats test_tags=long
@test "ls: who allocates, and how much" {
	sum() { uprobe -cx "${@:2}" libc malloc size=arg1:u64 -- ls -d / 2>/dev/null | tee out | awk -v n="$1" '/malloc/ { sum += $n } END { print sum }'; }
	calls=$(sum 1)
	same "$(sum 3 -H size)" "$calls"
	same "$(sum 1 -k stack)" "$calls"
	grep -qP '\tls\+0x\w+;__libc_start_main;.*;textdomain;(__)?strdup;malloc$' out
}
