#!/bin/sh
# Stands in for rustc on this crate alone, and adds the coverage counters that guide libFuzzer.
case "$*" in *build_script_build*) exec "$@" ;; esac
exec "$@" -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=4 \
    -C llvm-args=-sanitizer-coverage-inline-8bit-counters -C llvm-args=-sanitizer-coverage-pc-table \
    -C llvm-args=-sanitizer-coverage-trace-compares -C lto=off
