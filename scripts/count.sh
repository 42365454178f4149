#!/usr/bin/env bash
# count.sh run RESULT COMMAND...    runs a cmocka or unittest suite, and writes to RESULT how many of
#                                   its tests passed, failed and were skipped; its log goes beside it
# count.sh total STATUS RESULT...   adds them up; STATUS is that of the make that was to make them
set -euo pipefail

name_of() {
    local name=${1%.count}
    echo "${name/\/results\//: }"
}

# Both frameworks name a failed test more than once: in a summary, or for each of its subtests.
count_log() {
    awk '
        /^\[  PASSED  \] [0-9]+ test/    { passed += $4 }
        /^\[  SKIPPED \] [0-9]+ test/    { skipped += $4 }
        /^\[  FAILED  \] [a-z_][^ ]*$/   { failed += !seen[$4]++ }
        /^(FAIL|ERROR): [^ ]+ \(/        { failed += !seen[$2 $3]++ }
        /^Ran [0-9]+ tests? in /         { ran = $2 }
        /^(OK|FAILED) \(.*skipped=/      { sub(/.*skipped=/, ""); skipped = $0 + 0 }
        END {
            if (ran > failed + skipped)
                passed = ran - failed - skipped
            print passed + 0, failed + 0, skipped + 0
        }' "$1"
}

run() {
    local result=$1 log=${1%.count}.log status=0 passed failed skipped
    mkdir -p "$(dirname "$result")"
    local TIMEFORMAT='%1R s, with %1U s of CPU in the tests and %1S s in the kernel'
    { time timeout --foreground --verbose -k 10 900 "${@:2}" || status=$?; } </dev/null &>"$log"
    read -r passed failed skipped < <(count_log "$log")
    # A crash, a sanitizer's report at exit or a suite that ran nothing names no test.
    if ((failed == 0 && (status != 0 || passed + skipped == 0))); then
        failed=1
    fi
    echo "$passed $failed $skipped" >"$result"
    if ((failed)); then
        grep -av -e '^\[ RUN      \]' -e '^\[       OK \]' "$log" || true
        echo "FAIL  $(name_of "$result") (exit status $status)"
    else
        echo "ok    $(name_of "$result") ($passed in $SECONDS s)"
    fi
}

total() {
    local result passed failed skipped all_passed=0 all_failed=0 all_skipped=0 unbuilt=()
    for result in "${@:2}"; do
        if [[ -f $result ]]; then
            read -r passed failed skipped <"$result"
            ((failed == 0)) || echo "failed: $(name_of "$result"); see ${result%.count}.log"
        else
            passed=0 failed=1 skipped=0
            unbuilt+=("$(name_of "$result")")
        fi
        ((all_passed += passed, all_failed += failed, all_skipped += skipped, 1))
    done
    ((${#unbuilt[@]} == 0)) || echo "failed: ${#unbuilt[@]} suites did not build, the first being ${unbuilt[0]}"
    if (($1 != 0 && all_failed == 0)); then
        echo "failed: the build"
        all_failed=1
    fi
    ((all_skipped == 0)) || echo "$all_skipped skipped"
    echo "$all_passed passed, $all_failed failed"
    ((all_failed == 0))
}

"$@"
