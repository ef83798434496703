#!/bin/sh
# Installs Debrief for this user on Linux or macOS, in ~/.local or in $DEBRIEF_PREFIX.
set -eu
release='@RELEASE@'
prefix=${DEBRIEF_PREFIX:-$HOME/.local}

fail() {
  echo "Debrief was not installed: $1" >&2
  exit 1
}

case $(uname -s) in
Linux) system=unknown-linux-gnu ;;
Darwin) system=apple-darwin ;;
*) fail "this script is for Linux and macOS. On Windows, use install.ps1." ;;
esac
processor=$(uname -m | sed s/arm64/aarch64/)

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
download() {
  curl --fail --silent --show-error --location --output "$work/$1" "$release/$1" ||
    fail "cannot download $release/$1"
}

download SHA256SUMS
line=$(grep -- "-$processor-$system.tar.gz\$" "$work/SHA256SUMS") ||
  fail "this release has no build for $processor-$system."
archive=${line##* }
download "$archive"
sum=$( (sha256sum || shasum -a 256) <"$work/$archive" 2>/dev/null)
[ "${sum%% *}" = "${line%% *}" ] || fail "$archive does not have its checksum."

mkdir -p "$prefix"
tar -xzf "$work/$archive" --strip-components=1 -C "$prefix"
version=$("$prefix/bin/debriefctl" --version) || fail "this build does not run here."
echo "Installed $version in $prefix/bin."
case :$PATH: in
*":$prefix/bin:"*) ;;
*) echo "Add that folder to your PATH." ;;
esac
