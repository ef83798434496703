# Completes debriefctl. Where it has nothing to offer, fish completes file names.
function __debriefctl_complete
    set -l typed (commandline --current-process --cut-at-cursor | string collect)
    set -l candidates (DEBRIEF_COMPLETE=fish command debriefctl "$typed" 2>/dev/null)
    if set -q candidates[1]
        printf '%s\n' $candidates
    else
        __fish_complete_path (commandline --current-token --cut-at-cursor)
    end
end
complete --command debriefctl --no-files --keep-order --arguments '(__debriefctl_complete)'
