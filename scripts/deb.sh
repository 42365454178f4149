#!/usr/bin/env bash
# deb.sh BUILD VERSION ABI makes a Debian package of what is installed in BUILD/deb/debian/evr.
set -euo pipefail
umask 022
build=$1 version=$2 abi=$3
package=evr_${version}_$(dpkg --print-architecture).deb
root=debian/evr

cp packaging/debian-control "$build/deb/debian/control"
cd "$build/deb"
binaries=("$root/usr/bin/evr" "$root"/usr/lib/*/*.so."$abi.$version")
strip --strip-debug "${binaries[@]}" "$root"/usr/lib/*/*.a
gzip -9n "$root"/usr/share/man/*/*

mkdir "$root/DEBIAN"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
printf '%s\n' {libevr,libevr-bare}" $abi evr (>= $version)" >"$root/DEBIAN/shlibs"
(cd "$root" && find usr -type f -exec md5sum {} +) >"$root/DEBIAN/md5sums"
depends=$(dpkg-shlibdeps -O --warnings=0 "${binaries[@]}")
sed -e "s/@VERSION@/$version/" -e "s/@ARCHITECTURE@/$(dpkg --print-architecture)/" \
    -e "s/@DEPENDS@/${depends#*=}/" -e "s/@SIZE@/$(du -sk "$root/usr" | cut -f1)/" \
    debian/control >"$root/DEBIAN/control"
dpkg-deb --root-owner-group --build "$root" "../$package" >/dev/null
echo "$build/$package"
