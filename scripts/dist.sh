#!/usr/bin/env bash
# dist.sh BUILD VERSION writes the source tarball. The same files always give the same bytes.
set -euo pipefail
build=$1
name=evr-$2

# An unpacked tarball has no history, but all of its files have the date that the history gave.
if [[ -e .git ]]; then
    list_files() { git ls-files -z; }
    date=$(git log -1 --format=%ct)
else
    list_files() { find . \( -path ./build -o -samefile "$build" -o -name __pycache__ \) -prune -o ! -type d -printf '%P\0'; }
    date=$(stat -c %Y Makefile)
fi

mkdir -p "$build"
list_files | LC_ALL=C sort -z |
    tar --create --null --files-from=- --transform="s,^,$name/,S" --mtime="@${SOURCE_DATE_EPOCH:-$date}" \
        --owner=0 --group=0 --numeric-owner --mode=go=rX |
    gzip -n >"$build/$name.part"
mv "$build/$name.part" "$build/$name.tar.gz"
echo "$build/$name.tar.gz"
