#!/usr/bin/env bash
# Tests and times schur on this machine's GPU, and writes one report. It needs no Go and no network: only the
# NVIDIA driver, with cuBLAS, cuSOLVER and NVRTC from CUDA 12 or 13.
#
#     ./run.sh [REPORT]      (default: report.txt)
#
# Every check has a time limit, and those that run in turn add up to under 8 minutes. A failure stops nothing.
# The limits suit 16 cores. With fewer, set SIZES to fewer orders for the fused route's conformance suite,
# or LIMIT to more seconds for the tests that run side by side.
set -u
report=$(realpath "${1:-report.txt}")
cd "$(dirname "$0")" || exit
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export SCHUR_TEST_NEEDS=card
names=()

# check NAME SECONDS COMMAND... starts a command in the background, and keeps its output and verdict.
check() {
    local name=$1 limit=$2
    shift 2
    names+=("$name")
    (
        start=$SECONDS
        if command -v "$1" >/dev/null; then
            timeout -k 3 "$limit" "$@" >"$logs/$name" 2>&1
            case $? in 0) verdict=passed ;; 124 | 137) verdict="FAILED (out of time)" ;; *) verdict=FAILED ;; esac
        else
            echo "$1 is not installed" >"$logs/$name"
            verdict="skipped (no $1)"
        fi
        printf '%-28s %4d s  %s\n' "$name" $((SECONDS - start)) "$verdict" | tee "$logs/$name.verdict"
    ) &
}

check card 10 nvidia-smi
check doctor 40 ./schur doctor
wait
simulated() { grep -q 'not a GPU' "$logs/doctor"; }

# Correctness, side by side: most of the time goes on compiling. A process each, since a fault spoils its context.
limit=${LIMIT:-200}
first_half='steps|linalg'
for precision in float64 float32; do
    check "vendor-$precision" $limit ./cuda.test -test.run "Conformance/vendor/$precision"
    for size in ${SIZES:-4 13 32 65}; do
        # Stopping at a failure reports it even where the rest would run out of time.
        fused=(./cuda.test -test.failfast -size "$size")
        suite=Conformance/fused/$precision
        check "fused-$precision-n$size-a" $limit "${fused[@]}" -test.run "$suite/($first_half)"
        check "fused-$precision-n$size-b" $limit "${fused[@]}" -test.run "$suite" -test.skip "$suite/($first_half)"
    done
done
check backend $limit ./cuda.test -test.skip 'Conformance|Unconfirmed|Toolkit|OffsetsBeyond'
for question in CallsAbove65535 FailuresInPotrfBatched OddOrdersInFloat32; do
    check "$question" $limit ./cuda.test -test.v -test.run "Unconfirmed$question"
done
PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
for tool in memcheck racecheck synccheck; do
    check "sanitizer-$tool" $limit compute-sanitizer --tool "$tool" --error-exitcode 1 ./cuda.test -test.run EveryKindOfTeam
done
wait

# With the card to itself: a test that takes 17 GiB of it, and then speed.
alone() { check "$@" && wait; }
alone offsets 15 ./cuda.test -test.v -test.run OffsetsBeyond
alone potrf-triangles 20 ./cuda.test -test.run '^$' -test.bench . -test.benchtime 5x
throughput=(./schur bench throughput --backend cuda --precision float64 --rounds 3)
alone speed-solve 70 "${throughput[@]}" solve:{4,8,16,32,64,128,256}
alone speed-others 50 "${throughput[@]}" cholesky:32 complement:16x16 woodbury:256x8 gp:128x32
if ! simulated && python3 -m pip show torch >/dev/null 2>&1; then
    alone speed-pytorch 60 ./schur bench peers --backend cuda --peers torch --worker worker.py --rounds 3 solve:{8,32,128,256}
fi

{
    echo "schur on $(uname -srm), $(date -u '+%F %T') UTC"
    if simulated; then
        echo "REHEARSAL ON THE SIMULATOR: no time below says anything about a GPU."
    fi
    echo
    for name in "${names[@]}"; do cat "$logs/$name.verdict"; done
    for name in "${names[@]}"; do
        printf '\n==== %s\n' "$name"
        head -c 200000 "$logs/$name"
    done
} >"$report"
echo "The report is in $report."
! grep -q FAILED "$logs"/*.verdict
