#!/usr/bin/env bash
# install.sh install|uninstall, for mk/install.mk, which supplies the variables.
# Both walk the one list of files at the end, so they cannot disagree.
set -euo pipefail
shopt -s globstar
umask 022
: "${BUILD:?}" "${VERSION:?}" "${ABI:?}" "${prefix?}" "${bindir:?}" "${libdir:?}" "${includedir:?}"
: "${datadir:?}" "${mandir:?}" "${docdir:?}" "${zshdir:?}"
action=$1

for folder in "$bindir" "$libdir" "$includedir" "$datadir" "$mandir" "$docdir" "$zshdir"; do
    if [[ $folder != /* ]]; then
        echo "$folder is not an absolute path; give PREFIX as one, such as \"\$HOME/.local\"" >&2
        exit 2
    fi
done

# place PATH COMMAND...: the command is given the path, and makes the file.
place() {
    local path=$DESTDIR$1
    rm -f -- "$path"
    if [[ $action == install ]]; then
        mkdir -p -- "${path%/*}"
        "${@:2}" "$path"
    fi
}

copy() {
    place "$2/${1##*/}" install -m "${3:-644}" "$1"
}

from_cmake_folder() {
    realpath -ms --relative-to="$libdir/cmake/evr" "$1"
}

link_from_docdir() {
    place "$docdir/$2" ln -s "$(realpath -ms --relative-to="$(dirname "$docdir/$2")" "$1")"
}

escape_for_pkg_config() {
    # shellcheck disable=SC2001 # only recent versions of bash can refer to the match
    sed 's/[ #"'\''\\]/\\&/g' <<<"${1/#"$prefix"\//\$\{prefix\}/}"
}

fill_in() {
    local text name
    text=$(<"$1")
    for name in "${!blanks[@]}"; do
        text=${text//"@$name@"/"${blanks[$name]}"}
    done
    echo "$text" >"$2"
}

declare -A blanks=(
    [VERSION]=$VERSION [ABI]=$ABI [STORE_LIBS]=$STORE_LIBS [STATIC_STORE_LIBS]=$STATIC_STORE_LIBS
    [prefix]=$(escape_for_pkg_config "${prefix%/}")
    [libdir]=$(escape_for_pkg_config "$libdir")
    [includedir]=$(escape_for_pkg_config "$includedir")
    [to_bindir]=$(from_cmake_folder "$bindir")
    [to_includedir]=$(from_cmake_folder "$includedir")
    [rpath]=" -Wl,-rpath,\${libdir}"
)
# The loader needs no telling about the system's own folders.
[[ $libdir != /usr/lib* && $libdir != /lib* ]] || blanks[rpath]=

copy "$BUILD/evr" "$bindir" 755
for header in lib/evr.h lib/evr/**/*.h lib/evr/**/*.hpp; do
    place "$includedir/${header#lib/}" install -m 644 "$header"
done
for library in evr evr-bare; do
    copy "$BUILD/sealed/lib$library.a" "$libdir"
    copy "$BUILD/lib$library.so.$ABI.$VERSION" "$libdir"
    place "$libdir/lib$library.so.$ABI" ln -s "lib$library.so.$ABI.$VERSION"
    place "$libdir/lib$library.so" ln -s "lib$library.so.$ABI"
    place "$libdir/pkgconfig/$library.pc" fill_in "packaging/$library.pc.in"
done
for file in evr-config.cmake evr-config-version.cmake; do
    place "$libdir/cmake/evr/$file" fill_in "packaging/$file.in"
done
copy packaging/evr-functions.cmake "$libdir/cmake/evr"
copy "$BUILD/manuals/evr.1" "$mandir/man1"
while read -r command; do
    copy "$BUILD/manuals/evr-$command.1" "$mandir/man1"
done < <(sed -n 's/^const evr_command evr_\(.*\)_command =.*/\1/p' cli/commands/*.c)
place "$mandir/man3/evr.3" fill_in packaging/evr.3.in
place "$datadir/bash-completion/completions/evr" install -m 644 "$BUILD/manuals/evr.bash"
place "$zshdir/_evr" install -m 644 "$BUILD/manuals/evr.zsh"
shopt -s nullglob
# The manual keeps the source's layout, with the samples that it cites, so that its links hold.
for file in *.md docs/**/*.* samples/*/*.*; do
    place "$docdir/$file" install -m 644 "$file"
done
link_from_docdir "$datadir/evr/schemas" schemas
link_from_docdir "$includedir/evr" lib/evr
link_from_docdir "$includedir/evr.h" lib/evr.h
for schema in schemas/*; do
    copy "$schema" "$datadir/evr/schemas"
done

if [[ $action == uninstall ]]; then
    for folder in "$includedir/evr" "$libdir/cmake/evr" "$datadir/evr" "$docdir"; do
        [[ ! -d $DESTDIR$folder ]] || find "$DESTDIR$folder" -type d -empty -delete
    done
fi
if [[ -z $DESTDIR ]] && ((EUID == 0)); then
    PATH=$PATH:/sbin "$LDCONFIG"
fi
echo "evr $VERSION is ${action}ed: $DESTDIR$prefix"
