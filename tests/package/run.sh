#!/bin/bash
# Usage, as root: tests/package/run.sh PACKAGE
# Boots a bare Debian 12 in a container, and runs checks.sh on the package there.
set -euo pipefail
package=$(realpath "$1")
cd "$(dirname "$0")/../.."

# It is kept for the next run, which changes only a copy.
mkdir -p target
bare=$PWD/target/bare-debian
if [ ! -d "$bare" ]; then
    rm -rf "$bare.part"
    debootstrap --variant=minbase --include=systemd-sysv,dbus,sudo bookworm "$bare.part" >/dev/null
    mv "$bare.part" "$bare"
fi
root=$(mktemp --directory "$bare.XXXXXX")
trap 'rm -rf "$root"' EXIT
cp --archive "$bare/." "$root"
install -m 644 "$package" "$root/srv/depthgate.deb"
install -m 755 tests/package/checks.sh "$root/srv"

container=(systemd-nspawn --quiet --directory "$root" --machine localhost --register=no --keep-unit --console=pipe)
"${container[@]}" sh -c 'apt-get update &&
    apt-get install --yes --no-install-recommends --download-only /srv/depthgate.deb' >/dev/null

# With no network. The container ends with the checks' exit status.
timeout 600 "${container[@]}" --private-network --boot -- systemd.show_status=false \
    systemd.run=/srv/checks.sh systemd.run_success_action=exit systemd.run_failure_action=exit >/dev/null || true
cat "$root/srv/checks.log"
[ -e "$root/srv/passed" ]
