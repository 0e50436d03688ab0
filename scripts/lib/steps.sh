# shellcheck shell=bash
# Runs named steps to the end, whichever fail, and sums them up.

readonly SKIPPED=77 # The status of a step that could not run, as in Automake.
step_lines=()
declare -A step_counts=([passed]=0 [failed]=0 [skipped]=0)

# step NAME COMMAND...
step() {
  local name=$1 started=$SECONDS status=0 outcome
  shift
  echo "== $name"
  "$@" || status=$?
  case $status in
    0) outcome=passed ;;
    "$SKIPPED") outcome=skipped ;;
    130) exit 130 ;; # Ctrl-C
    *) outcome=failed ;;
  esac
  step_counts[$outcome]=$((step_counts[$outcome] + 1))
  step_lines+=("$(printf '%-14s %-8s %4d s' "$name" "$outcome" $((SECONDS - started)))")
}

# For a step that lacks a tool. Takes the reason.
skip_unless_ci() {
  say "$1"
  if [[ -n ${CI-} ]]; then return 1; else return "$SKIPPED"; fi
}

# Fails if a step failed or none ran.
summarize_steps() {
  ((${#step_lines[@]} > 0)) || die "nothing to check"
  printf '%s\n' "" "${step_lines[@]}"
  echo "${step_counts[passed]} passed, ${step_counts[failed]} failed," \
    "${step_counts[skipped]} skipped"
  ((step_counts[failed] == 0))
}
