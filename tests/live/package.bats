# The Debian package, installed at the guest's own root. tests/host/install.bats examines it further.
load helpers

# A database that knows only libc6 is quick to read, and has no triggers.
@test "the package installs, counts calls and is removed" {
	mkdir database
	grep -m 1 -A 99 -x 'Package: libc6' /var/lib/dpkg/status | sed '/^$/q' |
		grep -E '^(Package|Status|Maintainer|Architecture|Version|Description):' >database/status
	dpkg --admindir=database -i "$FIXTURES"/*.deb
	cp "$FIXTURES/basic" .
	exits 0 /usr/bin/uprobe -cx ./basic target -- ./basic 7
	has "$output" $'\n7\ttarget'
	dpkg --admindir=database -r uprobe
	[[ ! -e /usr/bin/uprobe && ! -e /usr/share/doc/uprobe ]]
}
