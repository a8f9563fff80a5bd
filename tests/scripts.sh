#!/usr/bin/env bash
# Tests scripts/get-data, check and demo. Each test has a copy of the scripts and a PATH on which
# the package managers, the compiler and make are mocks. Downloads come from file:// URLs.
set -euo pipefail
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"

REAL_TOOLS='bash cat chmod cp curl cut diff dirname env getconf grep gzip ln ls mkdir
    mktemp mv rm rmdir sha256sum shasum tar touch'

# mock NAME BODY: a command that logs its arguments and then runs BODY.
mock() {
    # shellcheck disable=SC2016 # the mock expands these
    printf '#!%s\necho "${0##*/} $*" >>"$SANDBOX/log"\n%s\n' "$BASH" "$2" >"$SANDBOX/bin/$1"
    chmod +x "$SANDBOX/bin/$1"
}

# A file in present/ stands for each thing that is installed.
# shellcheck disable=SC2016
mock_build_tools() {
    mock id 'echo 0'
    mock sudo '"$@"'
    mock cc '[ -e "$SANDBOX/present/compiler" ]'
    mock pkg-config '[ -e "$SANDBOX/present/$2" ]'
    mock make 'echo "with ${CC:-}|${PKG_CONFIG_PATH:-}" >>"$SANDBOX/log"'
    mock nicegan '[ "$1" = sample ] || touch "$7/log.jsonl"'
    ln -s "$SANDBOX/bin/nicegan" project/build/nicegan
    (cd present && for name in compiler check $LIBRARIES; do touch "$name"; done)
}

enter_sandbox() {
    export SANDBOX="$1"
    mkdir -p "$SANDBOX"/{bin,present,mirror,project/build,project/scripts}
    cd "$SANDBOX"
    cp -R "$ROOT"/scripts/{check,demo,get-data,common.sh,data.sha256,fedora} project/scripts
    local tool
    for tool in $REAL_TOOLS; do
        if has_command "$tool"; then ln -s "$(command -v "$tool")" bin; fi
    done
    unset CC OPENMP CPPFLAGS LDFLAGS PKG_CONFIG_PATH NICEGAN_CHECKSUMS
    export PATH=$SANDBOX/bin NICEGAN_MIRROR=file://${SANDBOX// /%20}/mirror
    touch log
    mock_build_tools
}

# expect STATUS TEXT SCRIPT [ARGUMENT...]
expect() {
    local status=0
    { "project/scripts/$3" "${@:4}"; } >output 2>&1 || status=$?
    [ "$status" = "$1" ] || fail "${*:3}: status $status, not $1: $(cat output)"
    grep -qF -- "$2" output || [ -z "$2" ] || fail "${*:3}: no '$2' in: $(cat output)"
}

logged() {
    grep -qF -- "$1" log || fail "no '$1' in: $(cat log)"
}

not_logged() {
    ! grep -qF -- "$1" log || fail "unwanted '$1' in: $(cat log)"
}

holds_only() {
    [ "$(ls -A "$1")" = "$2" ] || fail "$1 holds '$(ls -A "$1")', not '$2'"
}

list_checksums() {
    local file
    for file in mirror/*; do echo "$(sha256_of "$file")  $file"; done >sums
}

# publish_archive ARCHIVE FOLDER FILE
publish_archive() {
    mkdir "$2"
    echo records >"$2/$3"
    tar -czf "mirror/$1" "$2"
    list_checksums
}

publish_cifar10() {
    publish_archive cifar-10-binary.tar.gz cifar-10-batches-bin data_batch_1.bin
}

publish_fashion_mnist() {
    local file
    for file in {train,t10k}-{images-idx3,labels-idx1}-ubyte.gz; do
        echo "$file" >"mirror/$file"
    done
    list_checksums
}

test_get_data_unpacks_once() {
    publish_cifar10
    expect 0 'cifar10 is in' get-data cifar10 --checksums sums
    diff -r cifar-10-batches-bin project/data/cifar10
    holds_only project/data cifar10
    rm mirror/*
    expect 0 already get-data cifar10
}

test_get_data_takes_a_mirror_and_a_folder() {
    publish_archive cifar-100-binary.tar.gz cifar-100-binary train.bin
    mv mirror other
    mkdir -p 'my data/cifar100'
    expect 0 'my data/cifar100' get-data --mirror "${NICEGAN_MIRROR%mirror}other/" \
        --checksums sums cifar100 'my data'
    diff -r cifar-100-binary 'my data/cifar100'
}

test_get_data_refuses_a_corrupted_archive() {
    publish_cifar10
    echo damage >>mirror/cifar-10-binary.tar.gz
    expect 3 'wrong checksum' get-data cifar10 --checksums sums
    holds_only project/data ''
}

test_get_data_holds_a_mirror_to_the_official_checksum() {
    publish_cifar10
    expect 3 'not c4a38c50a1bc' get-data cifar10
}

test_get_data_leaves_nothing_of_a_bad_archive() {
    publish_archive cifar-10-binary.tar.gz other readme
    expect 3 'has no data_batch_1.bin' get-data cifar10 --checksums sums
    echo 'not an archive' >mirror/cifar-10-binary.tar.gz
    list_checksums
    expect 3 'could not unpack' get-data cifar10 --checksums sums
    holds_only project/data ''
}

test_get_data_leaves_nothing_if_the_last_file_is_missing() {
    publish_fashion_mnist
    rm mirror/t10k-labels*
    expect 3 'could not download' get-data fashion-mnist --checksums sums
    holds_only project/data ''
}

test_get_data_leaves_nothing_when_stopped() {
    rm bin/curl
    # shellcheck disable=SC2016
    mock curl 'kill -TERM "$PPID"'
    expect 143 Downloading get-data cifar10
    holds_only project/data ''
}

publish_inception() {
    echo weights >mirror/pt_inception-2015-12-05-6726825d.pth
    list_checksums
}

test_get_data_converts_inception() {
    publish_inception
    # shellcheck disable=SC2016
    mock nicegan '[ "$1 $3" = "convert --out" ] && cp "$2" "$4"'
    expect 0 'inception is in' get-data inception --checksums sums
    logged 'build/nicegan'
    holds_only project/data/inception inception.safetensors
    diff mirror/*.pth project/data/inception/inception.safetensors
    expect 0 already get-data inception
}

test_get_data_converts_only_verified_weights() {
    publish_inception
    expect 3 'not 6726825d0af5' get-data inception
    not_logged 'nicegan convert'
    mock nicegan 'exit 2'
    expect 3 'could not convert' get-data inception --checksums sums
    holds_only project/data ''
}

test_get_data_refuses_bad_usage() {
    expect 2 'name a data set' get-data
    expect 2 'name a data set' get-data imagenet
    expect 2 'unknown option' get-data --miror x cifar10
    expect 2 'needs a value' get-data cifar10 --mirror
    publish_cifar10
    expect 2 'no checksum for cifar-100' get-data cifar100 --checksums sums
    mkdir -p mine/cifar10 && touch mine/cifar10/notes
    expect 2 'move it away' get-data cifar10 mine
    holds_only mine/cifar10 notes
}

test_check_installs_nothing_when_all_is_there() {
    mock apt-get ''
    expect 0 '' check SUITE=base
    logged 'check SUITE=base'
    not_logged apt-get
}

test_check_installs_only_what_is_missing_with_apt() {
    rm present/{jansson,check}
    mock apt-get "[ \$1 = update ] || touch present/{jansson,check}"
    expect 0 'Installing with apt-get: libjansson-dev check' check
    [ "$(grep ^apt-get log)" = "apt-get update
apt-get install -y --no-install-recommends libjansson-dev check" ] || fail "$(cat log)"
    not_logged sudo
}

test_check_uses_sudo_and_its_own_openblas_file_with_dnf() {
    rm present/openblas
    mock id 'echo 1000'
    mock dnf 'touch present/rpm'
    mock rpm '[ -e present/rpm ]'
    mock pkg-config "[ -e present/\$2 ] || [ -e \"\${PKG_CONFIG_PATH:-}/\$2.pc\" ]"
    expect 0 'Installing with dnf: openblas-devel' check
    logged 'sudo dnf install -y openblas-devel'
    logged "with |$SANDBOX/project/scripts/fedora"
}

test_check_uses_gcc_with_homebrew() {
    rm present/{compiler,openblas}
    mock id 'echo 501'
    mock gcc-16 ''
    mkdir -p brew/opt/gcc/bin
    mock brew "if [ \$1 = --prefix ]; then echo '$SANDBOX/brew'
        else touch present/openblas && cp bin/gcc-16 brew/opt/gcc/bin; fi"
    expect 0 'Installing with brew: gcc openblas' check
    logged "with gcc-16|$SANDBOX/brew/opt/openblas/lib/pkg"
    not_logged sudo
}

test_check_names_the_versions_when_the_compiler_stays_too_old() {
    rm present/compiler
    mock apt-get ''
    expect 3 'cc is not GCC 16 or Clang 22' check
    not_logged 'make '
}

test_check_stops_when_it_cannot_install() {
    rm present/libpng
    expect 3 'run this again: libpng' check
    mock apt-get 'exit 100'
    expect 3 'could not install: libpng-dev' check
    mock apt-get ''
    expect 3 'still not usable after installing: libpng' check
    mock id 'echo 1000'
    rm bin/sudo
    expect 3 'no sudo' check
    not_logged 'make '
}

test_check_fails_when_the_tests_do() {
    mock make 'exit 2'
    expect 2 '' check
}

test_demo_downloads_trains_and_keeps_earlier_runs() {
    publish_fashion_mnist
    export NICEGAN_CHECKSUMS=sums
    local project=$SANDBOX/project
    expect 0 "$project/demo/run-1/sheet.png" demo
    diff -r mirror project/data/fashion-mnist
    expect 0 "$project/demo/run-2/sheet.png" demo --iters 3
    local run=$project/demo/run-2
    logged "train --preset demo --data $project/data/fashion-mnist --out $run --subset 200 --iters 3"
    logged "sample $run/checkpoint.safetensors --count 100 --out $run/sheet.png"
}

test_demo_takes_debians_package_where_there_is_apt() {
    echo "DEBIAN_FASHION_MNIST=packaged" >>project/scripts/common.sh
    mock apt-get 'mkdir -p packaged'
    expect 0 'Installing with apt-get: dataset-fashion-mnist' demo
    logged 'train --preset demo --data packaged'
}

test_demo_stops_when_training_does() {
    publish_fashion_mnist
    mock nicegan 'exit 2'
    NICEGAN_CHECKSUMS=sums expect 2 '' demo --bad
    not_logged 'nicegan sample'
    holds_only project/demo ''
    expect 2 'its own folder' demo --out elsewhere
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
count=0 failures=0
for name in $(compgen -A function test_); do
    set +e # a subshell followed by || would ignore its own set -e
    (
        set -e
        enter_sandbox "$work/with space/$name"
        "$name"
    )
    status=$?
    set -e
    count=$((count + 1))
    if [ "$status" != 0 ]; then
        say "FAILED: $name"
        failures=$((failures + 1))
    fi
done
echo "scripts: $count tests, $failures failed"
[ "$failures" = 0 ]
