#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image.
set -euo pipefail
root=${AUTOGRADER_ROOT:-/autograder}

install() {
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

command -v git >/dev/null || install git
command -v bwrap >/dev/null || install bubblewrap || true

make_environment() {
  for python in python3 python3.15 python3.14 python3.13 python3.12 python3.11; do
    "$python" -c 'import sys; sys.exit(not (3, 11, 1) <= sys.version_info < (3, 16))' 2>/dev/null &&
      "$python" -m venv --clear "$root/venv" && return
  done
  return 1
}

if ! make_environment; then
  # Ubuntu 22.04 has Python 3.10. uv fetches a newer one.
  python3 -m pip --version >/dev/null 2>&1 || install python3-pip
  python3 -m pip install --quiet --target "$root/uv" uv
  rm -rf "$root/venv"
  UV_PYTHON_INSTALL_DIR="$root/python" "$root/uv/bin/uv" venv --seed --python 3.12 "$root/venv"
fi

"$root/venv/bin/python" -m pip install --quiet -r "$root/source/requirements.txt"

# Fail now, and not in front of a student, if anything is missing.
export PYTHONPATH="$root/source${PYTHONPATH:+:$PYTHONPATH}"
"$root/venv/bin/python" -P -c 'import looplab.teaching.sandbox.nursery, looplab.teaching.gradescope.running'
"$root/venv/bin/python" -m compileall -q "$root/source/looplab"
