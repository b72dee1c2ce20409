# Servers on the guest's own loopback, with the files that servers.fixtures makes.
# shellcheck disable=SC2034 # for the caller

# serve PORT COMMAND...: as $server, once it listens.
serve() {
	busybox ip link set lo up
	"${@:2}" >server.out 2>&1 3>&- &
	server=$!
	eventually grep -q "$(printf ':%04X 00000000:0000 0A' "$1")" /proc/net/tcp
}

serve_redis() { serve 6379 redis-server --save '' --bind 127.0.0.1; }
serve_nginx() { serve 443 nginx -p "$PWD" -e stderr -c nginx.conf; }

# It logs how long each statement took.
serve_postgres() {
	local programs=(/usr/lib/postgresql/*/bin)

	postgres=${programs[-1]} cluster=$(mktemp -d /tmp/cluster.XXXXXX)
	tar -C "$cluster" -xf "$FIXTURES/cluster.tar" && chown -R nobody "$cluster"
	serve 5432 setpriv --reuid nobody "$postgres/postgres" -D "$cluster" -k '' -h 127.0.0.1 -F \
		-c log_min_duration_statement=0 -c shared_buffers=1MB -c autovacuum=off
	eventually grep -q 'ready to accept' server.out
}

sql() { "$postgres/psql" -h 127.0.0.1 -U postgres -XAtq "$@"; }

# SIGKILL would leave the children of nginx and PostgreSQL.
teardown() {
	[[ -z ${cluster-} ]] || { pkill -KILL -x postgres; rm -rf "$cluster"; }
	[[ ! -s /run/nginx.pid ]] || { kill "$(</run/nginx.pid)" && eventually test ! -e /run/nginx.pid; }
	live_teardown
}
