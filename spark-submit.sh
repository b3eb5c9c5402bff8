#!/usr/bin/env bash
# Submits a stage or the whole run, with its code, settings and geo data. See docs/cluster.md.
#   ./spark-submit.sh [spark options] JOB [ARGS]
set -euo pipefail
root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

# The Python that is found here also runs the driver, in client mode.
for python in "${PYSPARK_DRIVER_PYTHON:-}" "$root/.venv/bin/python" "${PYSPARK_PYTHON:-}" python3; do
  if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    exec "$python" "$root/scripts/submit.py" "$@"
  fi
done
echo "Install Python $(cat "$root/.python-version"), and run $root/scripts/setup.sh." >&2
exit 1
