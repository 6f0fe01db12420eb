#!/bin/sh
# Unpacks Debian's Prometheus into the given folder. Installing it would start a service.
set -eu

if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Put prometheus and promtool on the PATH." >&2
    exit 0
fi

mkdir -p "$1"
cd "$1"

unpack() {
    if ! apt-get -qq download "$1" 2>/dev/null; then
        as_root=
        [ "$(id -u)" = 0 ] || as_root=sudo
        $as_root apt-get update
        apt-get -qq download "$1"
    fi
    dpkg-deb --extract "$1"_*.deb .
    rm "$1"_*.deb
}

unpack prometheus
# Newer releases have it in a package of its own.
[ -x usr/bin/promtool ] || unpack promtool
touch unpacked
