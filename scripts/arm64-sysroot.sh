#!/usr/bin/env bash
# arm64-sysroot.sh FOLDER unpacks the arm64 builds of evr's libraries there. apt keeps its state in
# that folder too, so the machine's own packages and architectures stay as they are.
# Ubuntu serves arm64 from another mirror: name a sources.list for it in ARM64_SOURCES.
set -euo pipefail
root=$1
packages=(libsqlite3-{0,dev} libcjson{1,-dev} libcmocka{0,-dev} libncurses-dev libncursesw6 libtinfo6
    libvterm{0,-dev} libdw{1,-dev} libelf{1,-dev} zlib1g{,-dev} liblzma{5,-dev} libbz2-1.0
    libpng{16-16,-dev} libxxhash{0,-dev} libzstd{1,-dev})
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State="$root/apt" -o Dir::State::status="$root/apt/status" -o Dir::Cache="$root/apt")
if [[ -n ${ARM64_SOURCES-} ]]; then
    apt+=(-o Dir::Etc::SourceList="$(realpath "$ARM64_SOURCES")" -o Dir::Etc::SourceParts=-)
fi

echo "Downloading arm64 libraries into $root"
rm -rf "$root"
mkdir -p "$root/apt/lists/partial" "$root/usr/lib"
ln -s usr/lib "$root/lib"
cd "$root/apt"
touch status
"${apt[@]}" update || true
"${apt[@]}" download "${packages[@]}"
for package in ./*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$root"
done
cd "$root"
rm -r apt

# A link to /lib/... means the one in this folder.
find usr/lib -type l -lname '/*' | while read -r link; do
    ln -sf "$root$(readlink "$link")" "$link"
done
