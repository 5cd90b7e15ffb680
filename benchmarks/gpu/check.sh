#!/bin/sh
# Installs the wheels into this folder, unpacks any parts of the weights that lie in it, and runs the check.
set -eu
cd "$(dirname "$0")"
python="${PYTHON:-python3}"
test -d site || "$python" -m pip install --quiet --no-index --no-deps --no-cache-dir --target site wheels/*.whl
test -d hub || ! test -f weights.00 || cat weights.?? | tar x
! test -d hub || export HF_HUB_CACHE="$PWD/hub" HF_HUB_OFFLINE=1
PYTHONPATH="$PWD/site" exec "$python" -m benchmarks.gpu.check "$@"
