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
