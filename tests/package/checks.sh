#!/bin/bash
# The package's life on a booted machine that has never seen it. run.sh starts this in a container.
set -euo pipefail
exec >/srv/checks.log 2>&1
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"; journalctl --unit depthgate --lines 30 --no-pager' ERR
export DEBIAN_FRONTEND=noninteractive HOME=/root
cd /root

config=/etc/depthgate/depthgate.toml
key=/etc/depthgate/keys/master.key
apt() { apt-get --yes --quiet --no-install-recommends "$@" >/dev/null; }
shown() { systemctl show --value --property "$1" depthgate; }
# Runs a command that must fail, and say these words.
refused() { local said; ! said=$("${@:2}" 2>&1) && [[ $said == *"$1"* ]]; }
# The simulated camera shows one person, who is enrolled as ada.
knows_ada() { depthgate verify ada --timeout 60 >/dev/null; }

echo "It installs, and the service is ready by then"
apt install /srv/depthgate.deb
[ "$(shown ActiveState) $(shown UnitFileState)" = "active enabled" ]
[ "$(stat -c %U "/proc/$(shown MainPID)")" = depthgate ]
[ "$(stat -c '%U %a' $key)" = "depthgate 600" ]
[ ! -e /var/lib/depthgate/master.key ]
[ "$(systemctl is-enabled depthgate-kiosk)" = disabled ]
[ -s /usr/share/man/man1/depthgate-serve.1.gz ]
[ -s /usr/share/bash-completion/completions/depthgate ]
systemd-analyze verify --man=no depthgate.service
systemd-analyze security --threshold=20 depthgate.service | tail -1

echo "Its own libfreenect looks for a Kinect"
timeout 20 sh -c 'until depthgate status | grep -q "no Kinect v1 is attached"; do sleep 0.2; done'

echo "Doctor finds its config, whether it runs or not, and has only the Kinect to complain of"
faults() { { "$@" depthgate doctor || true; } | awk '$1 == "fault" { printf "%s ", $2 }'; }
[ "$(faults sudo)" = "usb camera " ]
systemctl stop depthgate
[ "$(faults sudo -u depthgate)" = "usb camera " ]
systemctl start depthgate

echo "Only root and its group reach it, and the group cannot read its files"
useradd --create-home outsider
useradd --create-home --groups depthgate manager
refused "join the group depthgate" sudo -iu outsider depthgate status
sudo -iu manager depthgate status >/dev/null
refused "Permission denied" sudo -u manager cat $key
refused "Permission denied" sudo -u manager cat /var/lib/depthgate/keys

echo "Any user can run the demo, and a daemon of their own"
sudo -iu outsider depthgate demo >/dev/null
systemd-run --quiet --unit own --uid outsider --service-type notify depthgate serve --camera none
sudo -iu outsider depthgate status --json | grep -q '"state":"none"'
systemctl stop own

echo "A config that is replaced whole keeps the store and the key, and the sandbox lets a face through"
printf '[camera]\nsource = "simulated"\n' >$config
systemctl restart depthgate
depthgate enroll ada --consent "simulated" --timeout 120 >/dev/null
knows_ada
[ ! -e /var/lib/depthgate/master.key ]

echo "What root restores or rotates is the service's again when it starts"
depthgate backup backup >/dev/null
systemctl stop depthgate
refused "systemctl start depthgate" depthgate status
depthgate restore backup >/dev/null
depthgate key rotate >/dev/null
systemctl start depthgate
knows_ada

echo "The watchdog leaves it alone while it lives, and replaces it when it is frozen"
mkdir /run/systemd/system/depthgate.service.d
printf '[Service]\nWatchdogSec=4\n' >/run/systemd/system/depthgate.service.d/quick.conf
systemctl daemon-reload
systemctl restart depthgate
first=$(shown MainPID)
sleep 6
[ "$(shown MainPID)" = "$first" ]
kill -STOP "$first"
timeout 60 sh -c "while [ -e /proc/$first ]; do sleep 0.2; done; until depthgate status; do sleep 0.2; done" >/dev/null 2>&1
journalctl --unit depthgate | grep "Watchdog timeout" >/dev/null
rm -r /run/systemd/system/depthgate.service.d
knows_ada

echo "An upgrade restarts it, and keeps the config, the key and the people"
before=$(cat $config $key)
first=$(shown MainPID)
dpkg-deb --raw-extract /srv/depthgate.deb newer
sed -i 's/^Version: .*/&+newer/' newer/DEBIAN/control
dpkg-deb --build -Znone newer /srv/newer.deb >/dev/null
apt install /srv/newer.deb
[ "$(shown MainPID)" != "$first" ]
[ "$(cat $config $key)" = "$before" ]
knows_ada

echo "Removing it stops it, and not even purging it loses anyone"
apt remove depthgate
[ "$(shown ActiveState)" = inactive ]
apt purge depthgate
[ ! -e $config ]
apt install /srv/depthgate.deb
depthgate people show ada >/dev/null

touch /srv/passed
