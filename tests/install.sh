#!/usr/bin/env bash
# Installs the last commit from its tarball and from a clone, deletes the sources, and uses what
# was installed: the program, the manual page, and the header's example with each library.
# Clang builds the clone, so that the example links against another compiler's libraries.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# The optimiser has no bearing on what is installed, and takes most of a build's time.
make_source() {
    ROOT=$work/source run_make --silent CFLAGS=-O1 CC="$compiler" "$@"
}

unpack_tarball() {
    run_make --silent dist BUILD="$work"
    mkdir source
    tar -xzf nicegan-*.tar.gz -C source --strip-components=1
}

check_missing_package() {
    ! PKG_CONFIG_LIBDIR=$work PKG_CONFIG_PATH='' make_source 2>message ||
        fail "make ran without its packages"
    grep -q 'cannot find.*libjpeg' message || fail "no package is named in: $(cat message)"
}

check_old_compiler() {
    ! make_source CC="$compiler -U__GNUC__ -U__clang_major__" 2>message ||
        fail "make ran with a compiler of no known version"
    grep -q 'not GCC 16' message || fail "no version is named in: $(cat message)"
}

check_rebuilding() {
    make_source --question || fail "a second make has work to do"
    ! make_source --question CC="${CC:-cc}" || fail "objects outlive a change of compiler"
    touch source/Makefile
    ! make_source --question build/src/base/error.o || fail "objects outlive a changed Makefile"
}

check_staging() {
    make_source install DESTDIR="$work/stage" PREFIX=/usr
    grep -qx libdir=/usr/lib stage/usr/lib/pkgconfig/nicegan.pc || fail "DESTDIR is in nicegan.pc"
    make_source uninstall DESTDIR="$work/stage" PREFIX=/usr
    [ -z "$(find stage ! -type d)" ] || fail "uninstall left $(find stage ! -type d)"
}

install_and_delete_source() {
    make_source install PREFIX="$prefix"
    diff -r source/golden "$prefix/share/nicegan/golden"
    "$@"
    rm -rf source
}

# Any bytes below 10 are CIFAR-10 records. Their sheet is a PNG file, and so a folder's image.
check_program() {
    head -c $((4 * 3073)) /dev/urandom | LC_ALL=C tr '\012-\377' '\007' >records
    mkdir photos
    "$prefix/bin/nicegan" data records --out photos/sheet.png
    "$prefix/bin/nicegan" train --data photos --width 4 --iters 2 --sample-every 0 --out trained
    [ -s trained/checkpoint.safetensors ] || fail "the installed program left no checkpoint"
}

check_manual() {
    LC_ALL=C groff -man -ww -Tascii -P-cbou "$prefix/share/man/man1/nicegan.1" >manual 2>warnings
    [ ! -s warnings ] || fail "the manual page has faults: $(cat warnings)"
    grep -qe '--subset-seed N' manual || fail "the manual page lacks an option"
}

check_exports() {
    grep -v '^ *\(/\)\?\*' "$prefix/include/nicegan.h" | grep -o 'nicegan_[a-z_]*(' | tr -d '(' |
        sort >declared
    nm -g --defined-only "$prefix/lib/libnicegan.a" | awk 'NF == 3 { print $3 }' | sort | diff declared -
    nm -D --defined-only "$prefix/lib/libnicegan.so" | awk '{ print $3 }' | sort | diff declared -
}

# check_example FLAGS, which are shell words, as pkg-config prints them
check_example() {
    sed -n '/^ \*     #include/,/^ \*     }/s/^ \*//p' "$prefix/include/nicegan.h" >example.c
    eval "${CC:-cc} -std=c99 -Wall -Wextra -pedantic -Werror example.c $1 -o example"
    rm -rf run sheet.png
    LD_LIBRARY_PATH=$prefix/lib ./example
    [ -s sheet.png ] || fail "the example wrote no sheet"
}

use_installation() (
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    cd "$(mktemp -d "$work/use-XXXXXX")"
    check_program
    check_manual
    check_exports
    check_example "$(pkg-config --cflags --libs nicegan)"
    rm "$prefix"/lib/libnicegan.so*
    check_example "$(pkg-config --static --cflags --libs nicegan)"
)

prefix="$work/from tarball" compiler=${CC:-cc}
unpack_tarball
check_missing_package
check_old_compiler
install_and_delete_source check_staging
use_installation

prefix=$work/from-clone compiler=clang-22
git -c advice.detachedHead=false clone --quiet "$ROOT" source
install_and_delete_source check_rebuilding
use_installation
echo "install: both installations work"
