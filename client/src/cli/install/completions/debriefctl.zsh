#compdef debriefctl
# Completes debriefctl. Where it has nothing to offer, zsh completes file names.
_debriefctl() {
  local typed="${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX"
  local -a candidates
  candidates=(${(f)"$(DEBRIEF_COMPLETE=zsh command debriefctl "$typed" 2>/dev/null)"})
  _describe -V argument candidates || _files
}

# This file is either loaded from $fpath, as the function itself, or sourced.
if [[ $funcstack[1] == _debriefctl ]]; then
  _debriefctl "$@"
else
  compdef _debriefctl debriefctl
fi
