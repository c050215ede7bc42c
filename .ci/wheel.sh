#!/usr/bin/env bash
# Builds the wheel, installs it with no extras outside the checkout, and runs the main job there.
# Usage: python3 run.py bash .ci/wheel.sh [PYTHON]
set -euo pipefail
root=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

uv build -q --out-dir "$scratch"
cd "$scratch"
uv venv -q -p "${1:-$root/.venv/bin/python}" env
uv pip install -q -p env -c "$root/constraints.txt" ./*.whl
cp -r "$root/examples/shop/handbook" "$root/.ci/installed.py" .
TURNRAIL_CACHE="$scratch/cache" env/bin/python installed.py
