# shellcheck shell=bash
# What every script starts with: the checkout's root, the server to use, and messages.

set -euo pipefail

ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)
readonly ROOT
readonly SERVER_MAJOR=15
# shellcheck disable=SC2034 # These two are for the scripts that source this file.
readonly SERVER_MAJORS=(15 16 17 18) DISPOSABLE=ufl_qa.disposable
readonly DEBIAN_PG_CONFIG=/usr/lib/postgresql/$SERVER_MAJOR/bin/pg_config

export PG_CONFIG=${PG_CONFIG:-$DEBIAN_PG_CONFIG}
# make runs in another folder, where a relative path would name another file.
[[ $PG_CONFIG != [!/]*/* ]] || PG_CONFIG=$PWD/$PG_CONFIG

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

have() { command -v -- "$1" >/dev/null; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^$/s/^# \{0,1\}//p' "$ROOT/scripts/${0##*/}"; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output status=0
  output=$("$@" 2>&1) || status=$?
  ((status == 0)) || say "$output"
  return "$status"
}

project_make() {
  make --no-print-directory -C "$ROOT" -j"$(nproc)" PG_CONFIG="$PG_CONFIG" "$@"
}
