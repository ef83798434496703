# shellcheck shell=bash
# Sourcing this becomes a new user, in a new repository, with the programs in $bin.
set -euo pipefail

HOME=$(mktemp -d)
unset DEBRIEF_HOME "${!XDG_@}" "${!GIT_@}"
PATH=${bin:?}:/usr/bin:/bin
trap '"$bin/debriefctl" daemon stop >/dev/null; rm -rf "$HOME"' EXIT

git init --quiet --initial-branch=main "$HOME/project"
cd "$HOME/project"
echo "as authored" >notes.txt
git add notes.txt
git -c user.name=Test -c user.email=test@example.com commit --quiet --message Start

# expect WHAT WANTED GOT
expect() {
  if [[ $2 != "$3" ]]; then
    printf '%s is wrong.\nWanted: %s\nGot:    %s\n' "$@" >&2
    exit 1
  fi
}

# eventually COMMAND...
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    if ((SECONDS > deadline)); then
      echo "Timed out waiting for: $*" >&2
      return 1
    fi
    sleep 0.05
  done
}

clock_has_ticked() {
  touch "$HOME/now"
  [[ $HOME/now -nt $HOME/then ]]
}

# write_trace NAME
write_trace() {
  mkdir -p ".debrief/replay/$1"
  touch "$HOME/then"
  eventually clock_has_ticked
  jq --null-input --compact-output --arg title "About $1" \
    '{id: "e1", $title, filePath: "notes.txt", range: {startLine: 1, endLine: 1}}' \
    >".debrief/replay/$1/$1.jsonl"
}
