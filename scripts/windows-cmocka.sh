#!/usr/bin/env bash
# windows-cmocka.sh FOLDER builds Debian's source package of cmocka with $CC, for Windows, and installs
# it there. apt keeps its state in that folder too, so the machine's own sources stay as they are.
set -euo pipefail
shopt -s nullglob
root=$1
work=$root/work
apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::State="$work" -o Dir::Cache="$work"
    -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/sources")

echo "Downloading and building cmocka in $root"
rm -rf "$root"
mkdir -p "$work/lists/partial" "$work/sources"
cd "$work"
for list in /etc/apt/sources.lis[t] /etc/apt/sources.list.d/*.{list,sources}; do
    sed -E -e '/^deb-src/d' -e 's/^deb /deb-src /' -e 's/^Types:.*/Types: deb-src/' "$list" >"sources/${list##*/}"
done
# A source of other packages may have no source packages, which fails an update that has served.
"${apt[@]}" update 2>update.log || true
"${apt[@]}" source cmocka >source.log || { cat update.log >&2; exit 1; }
cmake -S cmocka-*/ -B build -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_INSTALL_PREFIX="$root" \
    -DCMAKE_INSTALL_LIBDIR=lib -DWITH_EXAMPLES=OFF -DPICKY_DEVELOPER=OFF -Wno-dev >/dev/null
MAKEFLAGS='' cmake --build build --target install >/dev/null
cd "$root"
rm -r work
