#!/bin/sh
# Records the specimen program in each form into FOLDER, once, when a format is new.
#     scripts/fixtures.sh BUILD FOLDER
set -eu
build=$(realpath "$1")
mkdir -p "$2"
folder=$(realpath "$2")
if [ -e "$folder/full.evr.gz" ]; then
    echo "$2 has its recordings already, and they must never change" >&2
    exit 2
fi

# A recording holds its directory and command line, so both are made to say nothing of this machine.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
record() {
    name=$1
    shift
    (cd / && env -i PATH="$build/tests/programs" EVR_RECORD="$work/$name.evr" EVR_RING_SIZE=64K "$@")
}

record full specimen
record lean EVR_LEAN=1 specimen
record crashed AWAITED_LOG="$work/crashed.evr-wal" specimen crash || [ $? -eq 137 ]
# The writer outlasts the program by a moment, and holds the ring's second byte until then.
python3 -c 'import fcntl; fcntl.lockf(0, fcntl.LOCK_SH, 1, 1)' < "$work/crashed.evr-ring"
test -s "$work/crashed.evr-wal"
"$build/evr" export "$work/full.evr" --format jsonl -o "$folder/text.jsonl"
for name in full.evr lean.evr crashed.evr crashed.evr-wal crashed.evr-ring; do
    gzip -9 -n < "$work/$name" > "$folder/$name.gz"
done
