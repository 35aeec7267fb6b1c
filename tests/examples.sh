#!/bin/bash
# Runs each example client against a daemon of its own, on simulated captures. $1 is a Python that
# has grpcio and the stubs; the binary and the Rust example are built.
set -euo pipefail
cd "$(dirname "$0")/.."
depthgate=target/debug/depthgate
work=$(mktemp -d)
daemon=
trap '[ -z "$daemon" ] || kill "$daemon"; rm -rf "$work"' EXIT
"$depthgate" record "$work/frames" --camera simulated --frames 2 --data-dir "$work"

check() {
    local data said
    data=$(mktemp -d -p "$work")
    "$depthgate" serve --camera simulated --profile classic --data-dir "$data" --log-level error &
    daemon=$!
    for _ in {1..600}; do "$depthgate" status --data-dir "$data" >/dev/null 2>&1 && break; sleep 0.1; done
    said=$("$@" "$data/depthgate.sock" ada "an example" "$work"/frames/0000000{0,1}.png)
    echo "$*: ${said//$'\n'/, }"
    [ "$said" = $'enrolled ada\nidentified ada' ]
    kill "$daemon" && wait "$daemon"
    daemon=
}

check target/debug/examples/client
check "$1" examples/client.py
