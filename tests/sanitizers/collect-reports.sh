#!/usr/bin/env bash
# collect-reports.sh FOLDER COMMAND...: runs the command, and fails if any process that it started
# wrote a sanitizer's report. Reports go to files, as the client's worker has no stderr, and as a
# test does not see the exit status of every process.
set -euo pipefail
shopt -s nullglob

folder=$1
shift
rm -rf "$folder"
mkdir -p "$folder"

options="log_path=$folder/report:log_exe_name=1"
export ASAN_OPTIONS="$options"
# With gcc, only the summary of a UBSan report reaches the file. The rest goes to stderr.
export UBSAN_OPTIONS="$options:print_stacktrace=1:print_summary=1:report_error_type=1"
# By default TSan sleeps for a second at exit, and ends a forked child that starts a thread.
export TSAN_OPTIONS="$options:halt_on_error=1:atexit_sleep_ms=0:die_after_fork=0"

# ASan prints these in any child of a threaded program, and in any program that has fibers.
notices='Running thread [0-9]+ was not suspended|fully support makecontext/swapcontext'

status=0
"$@" || status=$?
for report in "$folder"/*; do
    if grep -qvE "$notices" "$report"; then
        echo "== $report"
        cat "$report"
        status=1
    fi
done
exit $status
