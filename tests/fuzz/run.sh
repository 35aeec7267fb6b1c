#!/bin/bash
# Fuzzes every parser side by side, for $1 seconds. Corpora, logs and crashes go to target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1
targets=(capture crop dlib request list typed keys ledger records backup events)

cargo build --locked
RUSTC_WORKSPACE_WRAPPER=$PWD/tests/fuzz/instrument.sh cargo build --locked --features fuzz --example fuzz
depthgate=$PWD/target/debug/depthgate
fuzz=$PWD/target/debug/examples/fuzz
mkdir -p "${targets[@]/#/target/fuzz/}"
cd target/fuzz

# The seeds are the files of a real store, and the smallest captures there are.
rm -rf seeds && mkdir -m 700 seeds
export DEPTHGATE_DATA_DIR=$PWD/seeds
(umask 077 && printf '1%.0s' {1..64} >seeds/fixed.key)
echo "master_key = 'fixed.key'" >seeds/config.toml
"$depthgate" serve --camera simulated --profile classic --config seeds/config.toml --log-level error &
daemon=$!
trap 'kill "$daemon" 2>/dev/null || true' EXIT
for _ in {1..100}; do "$depthgate" status >/dev/null 2>&1 && break; sleep 0.2; done
"$depthgate" backup seeds/backup
"$depthgate" enroll ada --consent fuzzing --samples 1
"$depthgate" identify || true
"$depthgate" people suspend ada
kill "$daemon" && wait "$daemon"
cp seeds/backup backup/
cp seeds/keys seeds/fixed.key keys/
cp seeds/ledger seeds/anchor ledger/
cp seeds/events/* events/
printf 'P6 2 2 255\nabcdefghijklDEPTHP5 2 2 4095\n\1a\1b\1c\1d' >capture/pnm
printf '\211PNG\r\n\32\n\0\0\0\rIHDRDEPTHII*\0\10\0\0\0' >capture/png-tiff
printf '\377\330\377\341\0\42Exif\0\0MM\0*\0\0\0\10DEPTHP2 1 1 999 5' >capture/jpeg
printf 'sep=;\nStaff\nid;name;card;expiry\n1;"A; B";="007";30.04.2031 00:00\n' >list/staff
printf '30 April 2031' >typed/date
printf '2031-04-30T18:00' >typed/time
model=${DEPTHGATE_MODELS:-}/dlib_face_recognition_resnet_model_v1.dat
[ ! -f "$model" ] || head -c 60000 "$model" >dlib/start

runs=()
for name in "${targets[@]}"; do
    FUZZ_TARGET=$name "$fuzz" "$name" -max_total_time="$seconds" -timeout=120 -artifact_prefix="$name-" 2>"$name.log" &
    runs+=($!)
done
failed=0
for i in "${!runs[@]}"; do
    wait "${runs[i]}" || failed=1
    echo "${targets[i]}: $(tail -n 1 "${targets[i]}.log")"
done
exit "$failed"
