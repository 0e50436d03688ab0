# shellcheck shell=bash
# The linters. Source it after packages.sh, and call it from the checkout's root.

# Debian's default, version 14, can't parse the standard library's range adaptors.
readonly CLANG_TIDY=clang-tidy-16
# shellcheck disable=SC2034 # For the script that sources this file.
readonly LINT_PACKAGES=(clang-format "$CLANG_TIDY" shellcheck mypy python3-typeshed eslint
  node-typescript node-chart.js)
readonly RUFF_VERSION=0.16
readonly RUFF_PREFIX=$ROOT/build/tools/ruff

is_shell_script() {
  [[ $1 == *.sh ]] || { [[ ${1##*/} != *.* ]] && [[ $(head -n 1 -- "$1") == '#!'*sh ]]; }
}

# Sorts the files under the given paths into one array for each tool.
collect_files() {
  local file
  cpp_files=() tidy_files=() shell_files=() python_files=() typed_files=() page_files=()
  # Largest first, so that no core is left with a slow file at the end.
  while read -r _ file; do
    case $file in
      *.cc) cpp_files+=("$file") tidy_files+=("$file") ;;
      *.h) cpp_files+=("$file") ;; # clang-tidy sees it through the files that include it.
      */test_*.py) python_files+=("$file") ;;
      *.py) python_files+=("$file") typed_files+=("$file") ;;
      *.js | *.d.ts) page_files+=("$file") ;;
      *) if is_shell_script "$file"; then shell_files+=("$file"); fi ;;
    esac
  done < <(find "$@" -type f -printf '%s %p\n' | sort -rn)
}

run_clang_format() { clang-format --dry-run --Werror "$@"; }

run_clang_tidy() {
  local flags
  quietly project_make generated || return
  flags=$(project_make --silent print-tidy-flags) || return
  export -f quietly say
  # It spares the checks those of the libraries' templates that a file does not use.
  flags+=' -fdelayed-template-parsing'
  # shellcheck disable=SC2086 # The flags are separate words.
  printf '%s\0' "$@" | xargs -0 -P "$(nproc)" -I{} bash -c 'quietly "$@"' bash \
    "$CLANG_TIDY" --quiet {} -- -xc++ $flags
}

run_shellcheck() { shellcheck --external-sources "$@"; }

run_mypy() { MYPYPATH=src:tests "$PYTHON" -m mypy --no-error-summary "$@"; }

# A node that isn't Debian's does not look for modules where Debian puts them.
run_eslint() {
  NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 src/workbench/page
}

run_tsc() { tsc --project src/workbench; }

# Debian 12 has no ruff; conda-forge does.
find_ruff() {
  PATH=$RUFF_PREFIX/bin:$PATH
  have ruff && return
  have micromamba || return
  say "Installing ruff $RUFF_VERSION from conda-forge into ${RUFF_PREFIX#"$ROOT"/}"
  quietly micromamba create --yes --prefix "$RUFF_PREFIX" --override-channels \
    --channel conda-forge "ruff=$RUFF_VERSION"
}

run_ruff() {
  if ! find_ruff; then
    skip_unless_ci "ruff is missing: put ruff $RUFF_VERSION, or micromamba to install it, on the PATH."
    return
  fi
  local status=0
  ruff check --quiet "$@" || status=1
  ruff format --quiet --diff "$@" || status=1
  return "$status"
}

lint_with() {
  local tool=$1
  shift
  (($# == 0)) || step "$tool" "run_${tool//-/_}" "$@"
}

lint() {
  collect_files "$@"
  lint_with clang-format "${cpp_files[@]}"
  lint_with shellcheck "${shell_files[@]}"
  lint_with ruff "${python_files[@]}"
  lint_with mypy "${typed_files[@]}"
  lint_with eslint "${page_files[@]}"
  lint_with tsc "${page_files[@]}"
  lint_with clang-tidy "${tidy_files[@]}"
}
