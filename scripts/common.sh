# Sourced by the other scripts: moves to the project's root, installs what is missing, and builds.
# shellcheck shell=bash disable=SC2034
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Tools that Debian does not package are kept here, outside the checkout.
export TIDE_TOOLS="${TIDE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/tide-tools}"
PATH=$PATH:$TIDE_TOOLS/lua-language-server/bin
jobs="${TIDE_JOBS:-$(getconf _NPROCESSORS_ONLN)}"

build_packages=(gcc libc6-dev cmake ninja-build liblua5.4-dev)
test_packages=(g++ lua5.4 lua-unit lua-dkjson libcriterion-dev libmicrohttpd-dev python3-jsonschema libglm-dev
    libchipmunk-dev)

say() { printf '%s\n' "$*" >&2; }

# Prints the opening comment of the running script, which is its manual.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$1"; }

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        say "This needs root, and there is no sudo. As root, run: $*"
        return 1
    fi
}

# Installs those of the Debian packages that are missing. On another system it can only name them.
need() {
    if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
        say "This needs what Debian calls: $*. If a step below fails, install your system's equivalents."
        return
    fi
    local package missing=()
    for package in "$@"; do
        case "$package" in
        cmake | gcc | g++ | git) command -v "$package" >/dev/null && continue ;;
        nodejs) command -v node >/dev/null && continue ;;
        npm) command -v npm >/dev/null && continue ;;
        esac
        [[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" == installed* ]] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Acquire::Retries=3 -o DPkg::Lock::Timeout=300)
    as_root "${apt[@]}" update || say "Some package lists could not be updated; trying with those at hand."
    as_root "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# install_tool <folder> <package> <command...>: runs the command, which fills $TIDE_TOOLS/<folder>, unless that package
# is there already. A download that fails is tried once more.
install_tool() {
    local folder=$TIDE_TOOLS/$1 package=$2
    shift 2
    [ "$(cat "$folder/.installed" 2>/dev/null)" != "$package" ] || return 0
    command -v "$1" >/dev/null || return 1
    say "Installing $package in $folder"
    { rm -rf "$folder" && "$@"; } >/dev/null || { rm -rf "$folder" && "$@"; } >/dev/null || return 1
    echo "$package" >"$folder/.installed"
}

# need_conda <folder> <package>: puts a conda-forge package in $TIDE_TOOLS/<folder>. Fails without micromamba.
need_conda() { install_tool "$1" "$2" micromamba create -q -y -p "$TIDE_TOOLS/$1" -c conda-forge "$2"; }

# need_npm <folder> <package>: the same for npm, whose programs are then in <folder>/node_modules/.bin.
need_npm() { install_tool "$1" "$2" npm install --no-audit --no-fund --prefix "$TIDE_TOOLS/$1" "$2"; }

# Linters are pinned, so that a new release cannot fail code that has not changed.
need_language_server() {
    need_conda lua-language-server lua-language-server=3.17.1 || command -v lua-language-server >/dev/null
}

# configure <folder> [CMake options]: a folder that was configured by hand keeps its generator. CMake's notes go to
# <folder>/configure.log.
configure() {
    local folder=$1 options=()
    shift
    if [ ! -f "$folder/CMakeCache.txt" ] && command -v ninja >/dev/null; then options=(-G Ninja); fi
    mkdir -p "$folder"
    cmake -S . -B "$folder" ${options[@]+"${options[@]}"} "$@" >"$folder/configure.log"
}

# build <folder> [targets]
build() {
    local folder=$1
    shift
    cmake --build "$folder" --parallel "$jobs" ${1:+--target} "$@"
}
