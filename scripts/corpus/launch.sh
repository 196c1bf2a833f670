# shellcheck shell=bash
# Installs three public collections of OpenAPI descriptions outside the checkout, for the programs
# in this folder. No host that a description names is contacted.
# TENON names the binary to measure; without it a release build is made.

# launch PROGRAM ARGUMENT...
launch() {
  local root
  root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
  # shellcheck source=.ci/install.sh
  source "$root/.ci/install.sh"

  from_debian time
  command -v npm >/dev/null || from_conda node nodejs=24.16.0
  from_npm corpora "$root/scripts/corpus"
  from_pypi corpus-judge "$root/scripts/corpus/requirements.txt"

  if [ -z "${TENON:-}" ]; then
    cargo build --quiet --release --manifest-path "$root/Cargo.toml"
    TENON=${CARGO_TARGET_DIR:-$root/target}/release/tenon
  fi
  exec python "$root/scripts/corpus/$1" --tenon "$TENON" --packages "$TENON_TOOLS/corpora/node_modules" "${@:2}"
}
