# shellcheck shell=bash
# Completes debriefctl. Where it has nothing to offer, bash completes file names.
_debriefctl() {
  local candidate
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$candidate")
  done < <(DEBRIEF_COMPLETE=bash command debriefctl "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
}
complete -o default -F _debriefctl debriefctl
