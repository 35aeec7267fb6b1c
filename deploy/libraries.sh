#!/bin/bash
# Prints the licence and the notices of each Rust library that is built into depthgate.
set -euo pipefail
cd "$(dirname "$0")/.."

used=$(cargo tree --locked --edges normal,no-proc-macro --prefix none --format '{p}' | cut -d' ' -f1,2)
host=$(rustc --print host-tuple)
cargo metadata --locked --format-version 1 --filter-platform "$host" |
    jq --raw-output --arg used "$used" '($used | split("\n")) as $used | .packages[]
        | select(.source and ("\(.name) v\(.version)" | IN($used[])))
        | [.name, .version, .manifest_path, .license] | @tsv' |
    while IFS=$'\t' read -r name version manifest licence; do
        printf '\n======== %s %s: %s\n\n' "$name" "$version" "$licence"
        find "${manifest%/*}" -maxdepth 2 -type f -iregex '.*/\(licen[cs]e\|copying\|copyright\|notice\)[^/]*' \
            -print0 | sort -z | xargs -0 --no-run-if-empty cat
    done
