# shellcheck shell=bash
# Sourced by the scripts in this folder and by .ci/run. Leaves the shell at the top of the source tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# What it takes to build wavetank and a HIP program, and to run one under the other.
# shellcheck disable=SC2034 # The scripts use it.
build_packages=(
  cmake ninja-build clang-22 clang-tools-22 lld-22 llvm-22-dev
  libcli11-dev libfmt-dev nlohmann-json3-dev libhsa-runtime-dev libzstd-dev zlib1g-dev
  hipcc libamdhip64-dev rocm-device-libs
)

is_installed() {
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

# Installs those of the given packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt, so nothing is installed. The build needs: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    as_root=(sudo)
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. Run this as root, then try again: apt-get update && apt-get install ${missing[*]}" >&2
      return 1
    fi
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
}

# A build that is already configured does not notice that a package has been installed since.
find_new_packages() {
  [[ ! -f build/build.ninja ]] || cmake --log-level=WARNING build
}

has_hip6() {
  [[ -e build/hip-6.3/lib/libamdhip64.so.6 ]]
}

# Installs HIP 6.3 where cmake/Hip.cmake looks for it. Debian's HIP knows no processor after gfx90a and gfx1035.
install_hip6() {
  has_hip6 && return
  if ! command -v micromamba >/dev/null; then
    echo 'HIP 6.3 comes from conda-forge, which needs micromamba on PATH.' >&2
    return 1
  fi
  echo 'Installing HIP 6.3 (450 MB) from conda-forge in build/hip-6.3' >&2
  micromamba create --yes --quiet --prefix "$PWD/build/hip-6.3" --override-channels --channel conda-forge \
    hip-runtime-amd=6.3.3 rocm-device-libs=6.4.3
  find_new_packages
}

# configure PRESET [CMAKE_OPTION...]
configure() {
  cmake --log-level=WARNING --preset "$@"
}

# Builds the given targets, in build/ as it is configured or else in one without the tests.
build() {
  [[ -f build/build.ninja ]] || configure product
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "$@"
}
