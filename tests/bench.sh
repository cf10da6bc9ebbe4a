#!/bin/sh
# Installs what the benchmark needs, builds cudaxc and runs it.
#
# Usage: bench.sh [throttled|unthrottled|memory|sysroot|shim|check|benchmarks.NAME]...
set -eu
cd "$(dirname "$0")/.."

tests/install-deps.sh test
tools=$(tests/python-tools.sh)
[ -e build/build.ninja ] || meson setup build >/dev/null
ninja -C build --quiet src/cudaxc
exec "$tools/bin/python" tests/bench.py "$@"
