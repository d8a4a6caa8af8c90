#!/usr/bin/env bash
# Tests and times schur on this machine's GPU, and writes one report. It needs no Go and no network: only the
# NVIDIA driver, with cuBLAS, cuSOLVER and NVRTC from CUDA 12 or 13.
#
#     ./run.sh [REPORT]      (default: report.txt)
#
# The checks go in order of worth. Each is a process of its own, since a fault spoils its context, and joins
# the report as soon as it ends. So a failure, a time limit or a lost machine costs nothing that came before.
#
#     BUDGET   seconds for the whole run (480); what is not reached by then is listed as not run
#     LIMIT    seconds for one test (200); a timing gets a fifth of that
#     ONLY     a regular expression for the names of the checks to run (all)
set -u
report=$(realpath "${1:-report.txt}")
cd "$(dirname "$0")" || exit
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export SCHUR_TEST_NEEDS=card
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
budget=${BUDGET:-480} limit=${LIMIT:-200}
width=$(($(nproc) < 16 ? $(nproc) : 16)) # each process takes a context on the card

# check NAME SECONDS COMMAND... runs a command, and adds its verdict and its output to the report.
check() {
    local name=$1 start=$SECONDS allowed=$(($2 < budget - SECONDS ? $2 : budget - SECONDS)) verdict
    [[ $name =~ ${ONLY:-.} ]] || return 0
    shift 2
    : >"$logs/$name"
    if ! command -v "$1" >/dev/null; then
        verdict="skipped (no $1)"
    elif ((allowed <= 0)); then
        verdict="NOT RUN (the budget is spent)"
    else
        timeout -k 3 "$allowed" "$@" >"$logs/$name" 2>&1
        case $? in 0) verdict=passed ;; 124 | 137) verdict="FAILED (out of time)" ;; *) verdict=FAILED ;; esac
    fi
    verdict=$(printf '%-32s %4d s  %s' "$name" $((SECONDS - start)) "$verdict")
    {
        flock 3
        echo "$verdict" | tee -a "$logs/verdicts"
        printf '\n==== %s\n' "$verdict" >&3
        head -c 200000 "$logs/$name" >&3
    } 3>>"$report"
}

# beside NAME COMMAND... starts a test as soon as a core is free. Most of its time goes on compiling.
beside() {
    while (($(jobs -rp | wc -l) >= width)); do wait -n; done
    check "$1" "$limit" "${@:2}" &
}

# alone NAME COMMAND... has the card to itself.
alone() {
    wait
    check "$1" $((limit / 5)) "${@:2}"
}

# A GPU's batch is eight times --batch-mib. At 256 MiB it overflows the card's cache, whatever the host's is.
timing=(--backend cuda --batch-mib 32 --rounds 3)
speed() {
    for row; do alone "speed-$row" ./schur bench throughput "${timing[@]}" --precision float64 "$row"; done
}

# suite ROUTE SHARDS [SIZE] stops each shard at a failure, so that it is reported even where the rest would run out of time.
suite() {
    for precision in float64 float32; do
        for ((shard = 0; shard < $2; shard++)); do
            beside "$1${3:+-n$3}-$precision-$shard" ./cuda.test -test.failfast -test.run "Conformance/$1/$precision" \
                -shards "$2" -shard "$shard" -size "${3:-0}"
        done
    done
}

echo "schur on $(uname -srm), $(date -u '+%F %T') UTC" >"$report"
: >"$logs/verdicts"
simulated() { grep -qs 'not a GPU' "${SCHUR_CUDA_PATH:-}/libcuda.so.1"; }
if simulated; then
    echo "REHEARSAL ON THE SIMULATOR: no time below says anything about a GPU." >>"$report"
fi

check card 10 nvidia-smi
alone doctor ./schur doctor
speed solve:32
beside teams ./cuda.test -test.run EveryKindOfTeam
beside backend ./cuda.test -test.skip 'Conformance|Unconfirmed|Toolkit|OffsetsBeyond|EveryKindOfTeam'
if python3 -c 'import numpy' 2>/dev/null; then
    beside dlpack python3 python/on_card.py -v
else
    echo "dlpack: skipped (no python3 with NumPy)" | tee -a "$logs/verdicts"
fi
for question in CallsAbove65535 FailuresInPotrfBatched OddOrdersInFloat32 MisalignedPointers StrideOf0; do
    beside "$question" ./cuda.test -test.v -test.run "Unconfirmed$question"
done
suite vendor 1
suite fused 4 13
speed solve:{4,16,64} filter:4x2 update:8x4

for tool in memcheck racecheck synccheck; do
    beside "sanitizer-$tool" compute-sanitizer --tool "$tool" --error-exitcode 1 ./cuda.test -test.run EveryKindOfTeam
done
suite fused 2 4
suite fused 4 32
alone offsets ./cuda.test -test.v -test.run OffsetsBeyond # it takes 17 GiB
speed solve:{8,128,256} cholesky:32 complement:16x16 woodbury:256x8 gp:128x32

suite fused 8 65
alone potrf-triangles ./cuda.test -test.run '^$' -test.bench . -test.benchtime 5x
if ! simulated && python3 -m pip show torch >/dev/null 2>&1; then
    for row in solve:{32,8,128,256}; do
        alone "pytorch-$row" ./schur bench peers "${timing[@]}" --peers torch --worker worker.py "$row"
    done
fi

{ printf '\n==== all verdicts\n' && cat "$logs/verdicts"; } >>"$report"
echo "The report is in $report."
! grep -qE 'FAILED|NOT RUN' "$logs/verdicts"
