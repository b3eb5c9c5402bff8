#!/usr/bin/env bash
# Runs a real HDFS and YARN on loopback. `start` prints its HADOOP_CONF_DIR last. See docs/cluster.md.
#   scripts/test-cluster.sh [--folder DIR] start [--kerberos] [--two-nodes] | stop | dfs ARGS
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
python=$root/.venv/bin/python
[[ -x $python ]] || python=python3
exec "$python" -P -c 'import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module("scripts.servers.hadoop", run_name="__main__")' "$root" "$@"
