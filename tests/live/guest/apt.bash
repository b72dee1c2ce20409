# Debian's packages of any suite, without a change to this machine's. The caller defines fail.

apt=(-qq -o APT::Sandbox::User="$(id -un)")

# use_lists SUITE ARCHITECTURE: package lists of our own, from the mirror that this machine uses.
use_lists() {
	local mirror keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	# shellcheck disable=SC2016 # a field of apt's
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' 'Origin: Debian' |
		sed -n 1p)
	[[ $mirror ]] || fail "apt knows no mirror of Debian; run apt-get update on Debian 12"
	mkdir -p apt/lists/partial
	echo "deb [signed-by=$keyring] $mirror $1 main" >apt/sources.list
	apt+=(-o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
		-o Dir::State="$PWD/apt" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt"
		-o APT::Architecture="$2" -o APT::Architectures="$2" -o Acquire::Languages=none)
	apt-get "${apt[@]}" update --error-on=any >&2 || fail "cannot fetch the package list of $1"
}
