#!/usr/bin/env bash
# Packs the locked libraries for `--archives FILE#environment`. The cluster brings its own pyspark.
#   scripts/pack-environment.sh [FILE] [uv options, such as --python-platform x86_64-manylinux_2_28]
# PYTHON names the interpreter whose version the cluster's machines have.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
archive=$root/dist/environment.tar.gz
[[ $# == 0 || $1 == -* ]] || { archive=$1; shift; }

stop() { echo "$1" >&2; exit 1; }

[[ $archive == *.tar.gz || $archive == *.tgz ]] || stop "The archive's name must end in .tar.gz."
[[ -n ${PYTHON:-} || ! -x $root/.venv/bin/python ]] || PYTHON=$root/.venv/bin/python
export PYTHON=${PYTHON:-python3}
version=$("$PYTHON" -c 'import sys; assert sys.version_info >= (3, 11); print("%d.%d" % sys.version_info[:2])' 2>/dev/null) ||
  stop "Set PYTHON to Python 3.11 or newer, in the version that the cluster has."

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$root/scripts/uv.sh" export --project "$root" --python "$PYTHON" --frozen --no-dev --all-extras \
  --no-emit-project --no-emit-package pyspark --no-emit-package py4j --output-file "$folder/requirements.txt"
# Links into uv's cache would change under tar whenever anything else was installed.
"$root/scripts/uv.sh" pip install --python "$PYTHON" --target "$folder/lib" --no-deps --link-mode copy \
  --require-hashes --requirements "$folder/requirements.txt" "$@"

# Every machine unpacks every file, and no job opens these.
rm -rf "$folder"/lib/{pandas,pyarrow}/tests "$folder"/lib/pyarrow/{include,src} "$folder"/lib/numpy/{f2py,lib,random,typing}/tests
find "$folder/lib" -name '*.pyi' -delete

# A virtual environment holds the paths of the machine that made it. This runs from any folder.
mkdir "$folder/bin"
cat >"$folder/bin/python" <<LAUNCHER
#!/bin/sh
export PYTHONPATH="\${PYTHONPATH:+\$PYTHONPATH:}\$(cd "\$(dirname "\$0")/../lib" && pwd -P)"
exec "\${FOOTFALL_PYTHON:-python$version}" "\$@"
LAUNCHER
chmod +x "$folder/bin/python"
chmod -R a+rX "$folder"

mkdir -p "$(dirname "$archive")"
tar -C "$folder" -cf - requirements.txt bin lib | gzip -1 >"$archive"
echo "Wrote $archive, for machines that have python$version. Submit with --archives $archive#environment"
