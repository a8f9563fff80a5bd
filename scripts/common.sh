# shellcheck shell=bash
# Sourced by the other scripts: installing packages, building, and checked downloads.
# macOS has bash 3.2: no associative arrays, and under `set -u` no expanding an empty array.

ROOT=$(CDPATH='' cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
LIBRARIES='openblas libpng libjpeg libexif libarchive zimg jansson zlib' # as pkg-config names them
DEBIAN_FASHION_MNIST=/usr/share/datasets/fashion-mnist

say() {
    printf '%s\n' "$*" >&2
}

# The exit statuses are nicegan's: 2 for bad usage or input, 3 for a failure.
refuse() {
    say "${0##*/}: $*"
    exit 2
}

fail() {
    say "${0##*/}: $*"
    exit 3
}

has_command() {
    command -v "$1" >/dev/null
}

# Prints nothing if there is none that we know.
package_manager() {
    local manager
    for manager in apt-get dnf brew; do
        if has_command "$manager"; then
            echo "$manager"
            return
        fi
    done
}

# packages_for NEED: what provides it on this system.
packages_for() {
    local apt=$1 dnf=$1 brew=$1
    case $1 in
    compiler)
        case ${CC:-cc} in
        *clang*) apt='clang-22 libomp-22-dev' dnf='clang libomp-devel' ;;
        *) apt='gcc libc6-dev' dnf=gcc ;;
        esac
        brew=gcc # Apple's compiler lacks OpenMP
        ;;
    pkg-config) dnf=pkgconf-pkg-config brew=pkgconf ;;
    openblas) apt=libopenblas-dev dnf=openblas-devel ;;
    libpng | libexif | libarchive) apt=$1-dev dnf=$1-devel ;;
    libjpeg) apt=libjpeg-dev dnf=libjpeg-turbo-devel brew=jpeg-turbo ;;
    zimg) apt=libzimg-dev dnf=zimg-devel ;;
    jansson) apt=libjansson-dev dnf=jansson-devel ;;
    zlib) apt=zlib1g-dev dnf=zlib-devel ;;
    check) dnf=check-devel ;;
    curl) apt='curl ca-certificates' ;;
    esac
    case $(package_manager) in
    apt-get) echo "$apt" ;;
    dnf) echo "$dnf" ;;
    *) echo "$brew" ;;
    esac
}

compiler_fits() {
    local program
    program=$(mktemp)
    # shellcheck disable=SC2086 # each variable holds several words, as in make
    ${CC:-cc} ${OPENMP:--fopenmp} ${CPPFLAGS:-} "$ROOT/scripts/compiler.c" ${LDFLAGS:-} \
        -o "$program" 2>/dev/null
    local status=$?
    rm -f "$program"
    return $status
}

# Asks whether the thing works, not who installed it, so that a library built by hand counts.
is_present() {
    case $1 in
    compiler) compiler_fits ;;
    openblas | lib* | zimg | jansson | zlib | check) pkg-config --exists "$1" 2>/dev/null ;;
    dataset-fashion-mnist) [ -d "$DEBIAN_FASHION_MNIST" ] ;;
    *) has_command "$1" ;;
    esac
}

add_pkg_config_folder() {
    case :${PKG_CONFIG_PATH:-}: in
    *":$1:"*) ;;
    *) export PKG_CONFIG_PATH=${PKG_CONFIG_PATH:+$PKG_CONFIG_PATH:}$1 ;;
    esac
}

# Exports what make needs where a system keeps a library out of the usual places.
locate_libraries() {
    case $(package_manager) in
    dnf)
        if ! is_present openblas && rpm -q openblas-devel >/dev/null; then
            add_pkg_config_folder "$ROOT/scripts/fedora"
        fi
        ;;
    brew)
        local kegs
        kegs=$(brew --prefix)/opt
        add_pkg_config_folder "$kegs/openblas/lib/pkgconfig"
        add_pkg_config_folder "$kegs/libarchive/lib/pkgconfig"
        add_pkg_config_folder "$kegs/zlib/lib/pkgconfig"
        local compiler
        for compiler in "$kegs"/gcc/bin/gcc-[0-9]*; do
            if [ -z "${CC:-}" ] && [ -x "$compiler" ]; then export CC=${compiler##*/}; fi
        done
        ;;
    esac
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif has_command sudo; then
        sudo "$@"
    else
        fail "there is no sudo here: install those packages as root, then run this again"
    fi
}

install_packages() {
    local manager
    manager=$(package_manager)
    say "Installing with $manager: $*"
    case $manager in
    apt-get)
        # One unreachable source fails the update, though the install may not need that source.
        as_root apt-get update || say "apt-get update failed; trying the lists at hand"
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
        ;;
    dnf) as_root dnf install -y "$@" ;;
    brew) brew install "$@" ;;
    *) false ;;
    esac || fail "could not install: $*"
}

missing_among() {
    local need missing=
    for need in "$@"; do
        is_present "$need" || missing="$missing $need"
    done
    echo "${missing# }"
}

# require NEED...: installs those that are missing.
require() {
    local missing need packages=
    locate_libraries
    missing=$(missing_among "$@")
    [ -n "$missing" ] || return 0
    [ -n "$(package_manager)" ] ||
        fail "found no apt-get, dnf or brew; install these, then run this again: $missing"
    for need in $missing; do
        packages="$packages $(packages_for "$need")"
    done
    # shellcheck disable=SC2086 # a list of names
    install_packages $packages
    locate_libraries
    missing=$(missing_among "$@")
    [[ $missing != compiler* ]] ||
        fail "${CC:-cc} is not GCC 16 or Clang 22, or later, with OpenMP: name one, as in CC=clang-22"
    [ -z "$missing" ] || fail "still not usable after installing: $missing"
}

# require_build_tools [NEED...]
require_build_tools() {
    # shellcheck disable=SC2086 # a list of names
    require compiler make pkg-config $LIBRARIES "$@"
}

run_make() {
    make --no-print-directory -C "$ROOT" -j"$(getconf _NPROCESSORS_ONLN)" "$@"
}

sha256_of() {
    if has_command sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

# download URL FILE SHA256
download() {
    local actual
    say "Downloading $1"
    curl --fail --location --retry 3 --progress-bar --output "$2" --url "$1" ||
        fail "could not download $1"
    actual=$(sha256_of "$2")
    [ "$actual" = "$3" ] || fail "$1 has the wrong checksum: its SHA-256 is $actual, not $3"
}
