# shellcheck shell=bash
# What every script starts with. Sets `project` to the source folder and `jobs` to the number of
# processes to run at once: CMAKE_BUILD_PARALLEL_LEVEL, or else the number of cores.
set -euo pipefail

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
# With these, another checkout finds what this one has compiled, also with debugging information.
export CCACHE_BASEDIR=$project CCACHE_NOHASHDIR=1

# shellcheck source=scripts/lib/packages.sh
. "$project/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/conda.sh
. "$project/scripts/lib/conda.sh"

# configure PRESET
configure() { cmake -S "$project" --preset "$1" --log-level=WARNING; }

# build PRESET TARGET
build() {
  configure "$1"
  (cd "$project" && cmake --build --preset "$1" --parallel "$jobs" --target "$2")
}
