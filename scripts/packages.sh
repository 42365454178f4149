#!/usr/bin/env bash
# packages.sh require GROUP...   fails, naming them, if packages from packages.txt are missing
# packages.sh install GROUP...   installs the missing ones first, on Debian and Ubuntu
set -euo pipefail
export CC=${CC:-cc} PKG_CONFIG=${PKG_CONFIG:-pkg-config} PYTHON=${PYTHON:-/usr/bin/python3}
mode=$1
groups=" ${*:2} "

find_missing() {
    local group package probe
    missing=()
    while read -r group package probe; do
        if [[ -n $group && $groups == *" $group "* ]] && ! (eval "$probe") </dev/null &>/dev/null; then
            missing+=("$package")
        fi
    done <"$(dirname "$0")/packages.txt"
}

install_missing() {
    local package known=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo "${apt[@]}")
    echo "Installing missing packages with apt-get: ${missing[*]}"
    # One unreachable source fails an update that has served the others.
    "${apt[@]}" update || true
    # Some releases fold one of these into another, and then do not know its name.
    for package in "${missing[@]}"; do
        if apt-cache show "$package" &>/dev/null; then
            known+=("$package")
        fi
    done
    "${apt[@]}" install -y --no-install-recommends "${known[@]}" >/dev/null
}

find_missing
if [[ $mode == install ]] && ((${#missing[@]})) && command -v apt-get >/dev/null; then
    install_missing || true
    find_missing
fi
if ((${#missing[@]})); then
    echo "Missing packages: ${missing[*]}"
    echo "On Debian or Ubuntu: sudo apt-get install ${missing[*]}"
    exit 1
fi >&2
