# shellcheck shell=bash
# Functions that install what is missing, on Debian. For the scripts that test.

# The folder for what is not a Debian package.
# shellcheck disable=SC2034
tools=${XDG_CACHE_HOME:-$HOME/.cache}/evt-tools

# debian PACKAGE...
debian() {
	local package missing=()
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	(
		# apt fails, rather than waits, while another one runs.
		flock 9
		apt-get update -qq 9>&-
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null 9>&-
	) 9>/var/lock/evt-debian
}

# once FOLDER COMMAND... has the command make FOLDER, unless the same one has done so.
once() {
	local folder=$1
	shift
	[[ $(cat "$folder/.installed" 2>/dev/null) == "$*" ]] && return
	rm -rf "$folder"
	"$@"
	echo "$*" >"$folder/.installed"
}

# conda FOLDER PACKAGE...
conda() { once "$1" micromamba create -q -y -c conda-forge -p "$@"; }

# node_modules FOLDER PACKAGE... keeps the packages' own install scripts out of the real home.
node_modules() {
	once "$1" env HOME="$1/home" npm install --silent --no-audit --no-fund --userconfig ~/.npmrc --prefix "$@"
}
