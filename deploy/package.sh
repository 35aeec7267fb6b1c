#!/bin/bash
# Usage: deploy/package.sh BINARY FOLDER
# Wraps a built depthgate in a Debian package, in FOLDER. `make deb` runs it on the release build.
set -euo pipefail
binary=$(realpath "$1")
mkdir -p "$2"
out=$(realpath "$2")
cd "$(dirname "$0")/.."

work=$(mktemp --directory)
trap 'rm -r "$work"' EXIT
stage=$work/depthgate
mkdir "$stage"
cp -r deploy/* docs proto web README.md "$stage"
cp "$binary" "$stage/depthgate"
deploy/libraries.sh >"$stage/libraries.txt"

# Each commit's package is an upgrade of the one before. Outside git, there is no date to add.
version=$("$binary" --version | cut -d' ' -f2)
commit=$(TZ=UTC git log -1 --date=format-local:%Y%m%d.%H%M%S --format=+git%cd 2>/dev/null || true)
cat >"$stage/debian/changelog" <<END
depthgate ($version-1$commit) bookworm; urgency=medium

  * See changelog.gz.

 -- $(sed -n 's/^Maintainer: //p' deploy/debian/control)  $(git log -1 --format=%cD 2>/dev/null || date -R)
END
cp CHANGELOG.md "$stage"

(cd "$stage" && dpkg-buildpackage --build=binary --no-sign --no-pre-clean)
rm -f "$out"/depthgate_*.deb
mv "$work"/depthgate_*.deb "$out"
ls "$out"/depthgate_*.deb
