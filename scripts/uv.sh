#!/usr/bin/env bash
# Runs uv, the installer that reads uv.lock, having fetched it into .tools if need be.
set -euo pipefail
tools=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/.tools

if [[ ! -x $tools/bin/uv ]]; then
  "${PYTHON:-python3}" -m venv --clear "$tools" >/dev/null ||
    { echo "Install Python's venv module (the python3-venv package)." >&2; exit 1; }
  "$tools/bin/python" -m pip install --quiet --disable-pip-version-check uv==0.14.1 >&2
fi

# The locked versions and hashes come from whichever index pip uses, so a mirror works.
index=${PIP_INDEX_URL:-$("$tools/bin/python" -m pip config get global.index-url 2>/dev/null)} || true
[[ -z $index ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
exec "$tools/bin/uv" --quiet "$@"
