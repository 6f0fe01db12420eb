#!/bin/sh
# unpack-arm64.sh FOLDER: libdw for aarch64, from this system's own package sources. apt keeps its
# lists in FOLDER, so nothing of the system's changes.
set -eu
mkdir -p "$1/lists/partial" "$1/cache"
cd "$1"
apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Acquire::Languages=none \
        -o Dir::State::lists="$PWD/lists" -o Dir::State::status=/dev/null \
        -o Dir::Cache="$PWD/cache" -o APT::Sandbox::User="$(id -un)" "$@"
}
apt update
apt download libdw-dev libdw1 libelf-dev libelf1 zlib1g libbz2-1.0 liblzma5 libzstd1
for package in ./*.deb; do
    dpkg-deb -x "$package" .
done
rm -rf lists cache ./*.deb
