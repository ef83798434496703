# shellcheck shell=bash
# What suites share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installed programs are kept here between runs.
TOOLS=${DEBRIEF_CI_TOOLS:-$PWD/.ci/tools}
# Public samples, which are no part of the project.
export DEBRIEF_SAMPLES=${DEBRIEF_SAMPLES:-$PWD/../shared/samples}
# Where build_programs leaves debriefd and debriefctl.
export DEBRIEF_BIN=$PWD/target/debug

# Builds as `cargo test` does, so that nothing is compiled twice.
build_programs() {
  cargo test --workspace --locked --no-run --quiet
}

# need_debian PACKAGE...
need_debian() {
  if dpkg --status "$@" >/dev/null 2>&1; then return; fi
  local as_root=()
  if ((EUID != 0)); then as_root=(sudo); fi
  "${as_root[@]}" apt-get -qq -o DPkg::Lock::Timeout=300 update
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=300 install --yes --no-install-recommends "$@" >/dev/null
}

# need_conda NAME SPEC...: installs conda-forge packages in $TOOLS/NAME.
need_conda() {
  local prefix=$TOOLS/$1
  shift
  if [[ -f $prefix/.specs && $(<"$prefix/.specs") == "$*" ]]; then return; fi
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.specs"
}

# Makes the folder $scratch, and keeps in it all that programs write under the home folder.
# On exit it goes, along with a daemon that was started there. Install and build before calling it.
use_scratch_home() {
  scratch=$(mktemp -d)
  export HOME=$scratch DEBRIEF_HOME=$scratch/state GIT_CONFIG_NOSYSTEM=1
  unset "${!XDG_@}"
  trap '"$DEBRIEF_BIN/debriefctl" -C / daemon stop >/dev/null || true; rm -rf "$scratch"' EXIT
}
