#!/usr/bin/env bash
# Builds the kernels' tests for 64-bit ARM, where the portable kernels are NEON, and runs them under
# QEMU. It needs Debian, with the packages that .ci/run lists for it. The compiler is Clang, because
# Debian 12's GCC for ARM is too old.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"
cd "$ROOT"

BUILD=build/aarch64
SYSROOT=$BUILD/sysroot
LIB=/usr/lib/aarch64-linux-gnu
OPENMP_LIB=/usr/lib/llvm-19/lib

# With lists of its own, so that the machine's packages and architectures stay as they are.
apt_for_arm() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" \
        -o Dir::State::Status=/dev/null "$@"
}

unpack_libraries() (
    mkdir -p "$BUILD/apt/lists/partial"
    cd "$BUILD/apt"
    apt_for_arm update
    apt_for_arm download check libsubunit-dev libopenblas-pthread-dev libomp5-19
    for package in *.deb; do dpkg-deb --extract "$package" unpacked; done
    ln -s libomp.so.5 "unpacked$OPENMP_LIB/libomp.so"
    rm -rf ../sysroot && mv unpacked ../sysroot
    cd .. && rm -rf apt
)

[ -e "$SYSROOT$OPENMP_LIB/libomp.so" ] || unpack_libraries
export PKG_CONFIG_SYSROOT_DIR=$SYSROOT PKG_CONFIG_PATH='' PKG_CONFIG_ALLOW_SYSTEM_CFLAGS=1
export PKG_CONFIG_LIBDIR=$SYSROOT$LIB/pkgconfig:$SYSROOT$LIB/openblas-pthread/pkgconfig
run_make --silent "$BUILD/check-kernels" BUILD=$BUILD PACKAGES=openblas \
    CC='clang-22 --target=aarch64-linux-gnu' \
    LDFLAGS="-L$SYSROOT$LIB -L$SYSROOT$OPENMP_LIB -Wl,-rpath,$ROOT/$SYSROOT$OPENMP_LIB" "$@"
CK_TIMEOUT_MULTIPLIER=20 qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu "$BUILD/check-kernels"
