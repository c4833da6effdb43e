# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the checkout as working folder, and shared names.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${HLLCHECK_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/hllcheck}
# Debian's packages of pytest and mypy are for Debian's Python, which need not be first on PATH.
python=/usr/bin/python3
export cache python

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 3
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || say "$(tail -n 40 <<<"$output")"
  return "$status"
}

# Prints the program that installs from conda-forge, or fails if there is none.
conda_installer() {
  local name
  for name in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    [[ -n $name ]] && command -v "$name" && return
  done
  return 1
}

# Prints the path of a program from conda-forge. Usage: conda_program NAME [PACKAGE...]
# The package is NAME by default.
conda_program() {
  local name=$1 prefix=$cache/tools/$1 installer
  if [[ ! -x $prefix/bin/$name ]]; then
    installer=$(conda_installer) || return 1
    rm -rf "$prefix"
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache/mamba} quietly "$installer" create --yes \
      --prefix "$prefix" --override-channels --channel conda-forge "${2:-$name}" "${@:3}" || return 1
  fi
  printf '%s\n' "$prefix/bin/$name"
}
