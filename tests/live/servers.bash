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

# SIGKILL would leave nginx's workers.
teardown() {
	[[ ! -s /run/nginx.pid ]] || { kill "$(</run/nginx.pid)" && eventually test ! -e /run/nginx.pid; }
	live_teardown
}
