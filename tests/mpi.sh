#!/usr/bin/env bash
# Builds with MPI, and checks 2 and 3 ranks on this host against 1. Arguments go to make.
set -euo pipefail
cd "$(dirname "$0")/.."
make -s -j2 MPI=1 BUILD=build/mpi CFLAGS=-O1 build/mpi/nicegan build/mpi/check-ranks "$@"
program=$PWD/build/mpi/nicegan
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# Open MPI's: CI runs as root, on fewer cores than ranks. MPICH needs none.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

fail() {
    echo "tests/mpi.sh: $*" >&2
    cat "$folder/errors" >&2
    exit 1
}

on() {
    timeout 300 "${MPIRUN:-mpirun}" -np "$@"
}

train() {
    on "$1" "$program" train "${@:2}" 2>"$folder/errors"
}

losses() {
    sed -n 's/.*"loss_d": \([^,]*\), "loss_g": \([^,]*\),.*/\1 \2/p' "$folder/$1/log.jsonl"
}

# Both logs have $3 rows, with the same losses but for float32's rounding.
same_losses() {
    paste <(losses "$1") <(losses "$2") | awk -v rows="$3" '
        function far(a, b) { return (a - b) ^ 2 > 1e-6 * (1 + a * a) }
        NF != 4 || far($1, $3) || far($2, $4) { bad = 1 }
        END { exit bad || NR != rows }' || fail "the losses of $1 and $2 differ"
}

touch "$folder/errors"
on 2 build/mpi/check-ranks
on 3 build/mpi/check-ranks

mkdir "$folder/data"
LC_ALL=C awk 'BEGIN { for (i = 0; i < 20 * 3073; i++) printf "%c", i % 3073 ? 1 + i * i % 251 : 1 + i % 9 }' \
    >"$folder/data/data_batch_1.bin"
tiny=(--data "$folder/data" --width 6 --latent-dim 8 --batch 7 --beta 0.2 --eval-count 8 --sample-every 2)

for model in biggan omnigan stylegan2; do
    options=("${tiny[@]}" --model "$model" --size 32 --lr-d 1e-5 --lr-g 1e-5)
    train 1 "${options[@]}" --iters 4 --out "$folder/$model-1" || fail "1 rank failed"
    train 2 "${options[@]}" --iters 2 --out "$folder/$model-n" || fail "2 ranks failed"
    [ "$(grep -c Saved "$folder/errors")" = 1 ] || fail "not just one rank spoke"
    train 3 --resume "$folder/$model-n" --iters 3 || fail "resuming on 3 ranks failed"
    "$program" train --resume "$folder/$model-n" --iters 4 2>"$folder/errors" || fail "resuming alone failed"
    same_losses "$model-1" "$model-n" 4
done

if train 3 "${tiny[@]}" --batch 2 --out "$folder/few"; then fail "3 ranks shared 2 images"; fi
grep -q "too few for 3 ranks" "$folder/errors" || fail "a small batch was not named"
[ ! -e "$folder/few" ] || fail "a refused run left its folder"

# A rank that is killed ends the job, and the checkpoint goes on.
run=$folder/killed
train 2 "${tiny[@]}" --iters 1000000 --save-every 1 --eval-every 0 --sample-every 0 --out "$run" &
job=$!
for _ in $(seq 600); do
    [ -e "$run/log.jsonl" ] && [ "$(losses killed | wc -l)" -ge 5 ] && break
    sleep 0.1
done
pkill -KILL --newest --full "^$program train .*$run" || fail "no rank was running"
status=0
wait $job || status=$?
case $status in 0 | 124) fail "the job outlived its rank: status $status" ;; esac
rows=$(($(losses killed | wc -l) + 2))
train 3 --resume "$run" --iters $rows || fail "the checkpoint did not resume"
[ "$(losses killed | wc -l)" -eq $rows ] || fail "the resumed log is not whole"
echo "MPI: training, resuming and a killed rank are sound"
