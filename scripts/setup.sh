#!/usr/bin/env bash
# Makes .venv match uv.lock. `setup.sh --dev` adds the test tools and database drivers.
# PYTHON names another interpreter than that of .python-version, such as a cluster's.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

stop() { echo "$1" >&2; exit 1; }
venv_is_of() { [[ $("$venv/bin/python" -V 2>&1) == "$("$1" -V)" ]]; }

# Nothing is installed again until the lock file changes.
wanted="$root $(cat "$root/uv.lock" "$root/pyproject.toml" | cksum)"
installed=$(cat "$venv/.installed" 2>/dev/null) || true
[[ -z ${PYTHON:-} ]] || venv_is_of "$PYTHON" || installed=
[[ $installed == "$wanted --dev" || $installed == "$wanted ${1:-}" ]] && exit 0

wanted_python=$(cat "$root/.python-version")
python=
for candidate in "${PYTHON:-}" "$venv/bin/python" "python$wanted_python" python3 python3.{14..11} python; do
  if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    python=$candidate
    break
  fi
done
[[ -n $python ]] || stop "Install Python $wanted_python, with its venv module."

echo "Setting up $venv. The first time, this downloads about 700 MB." >&2
export PYTHON=$python
uv=$root/scripts/uv.sh
"$uv" --version >/dev/null
venv_is_of "$python" || "$python" -m venv --clear --without-pip "$venv"

groups=(--no-dev)
[[ ${1:-} != --dev ]] || groups=(--all-extras)
install=("$uv" pip install --python "$venv/bin/python" --compile-bytecode)
cd "$root"
"$uv" export --frozen --no-emit-project --python "$venv/bin/python" "${groups[@]}" \
  --output-file "$venv/requirements.txt"
"${install[@]}" --require-hashes --requirements "$venv/requirements.txt"
"${install[@]}" --no-deps --editable .
echo "$wanted ${1:-}" >"$venv/.installed"
