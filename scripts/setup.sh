# shellcheck shell=bash
# Sourced by the other scripts. Installs whatever a build needs and the machine lacks: the C tools
# that GMP is built with, and Rust. Sets `root` to the root of the workspace.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

has() { command -v "$1" >/dev/null; }

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
  echo "Installing $*" >&2
  if has apt-get; then
    as_root apt-get update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes "$@"
  elif has dnf; then
    as_root dnf install --assumeyes "$@"
  elif has pacman; then
    as_root pacman --sync --needed --noconfirm "$@"
  elif has brew; then
    brew install "$@"
  else
    echo "Found no apt-get, dnf, pacman or brew. Install these and try again: $*" >&2
    return 2
  fi >&2
}

# require COMMAND[:PACKAGE]... installs the packages of the commands that are missing.
require() {
  local tool missing=()
  for tool in "$@"; do
    has "${tool%%:*}" || missing+=("${tool##*:}")
  done
  [ ${#missing[@]} -eq 0 ] || install_packages "${missing[@]}"
}

require_c_tools() {
  require gcc make m4 cmp:diffutils
  # Debian's gcc only recommends the C library's headers.
  if has apt-get && ! gcc -E -include stdio.h - </dev/null >/dev/null 2>&1; then
    install_packages libc6-dev
  fi
}

has_rust() {
  local found
  found=$(cargo --version 2>/dev/null | cut -d ' ' -f 2) || return 1
  [ "$(printf '%s\n' "$1" "$found" | sort -V | head -n 1)" = "$1" ]
}

# An older Rust stays the user's default; the one needed here is installed beside it.
require_rust() {
  local needed
  needed=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
  has_rust "$needed" && return
  export PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  has_rust "$needed" && return
  if ! has rustup; then
    require curl
    curl --proto '=https' --tlsv1.2 --silent --show-error --fail https://sh.rustup.rs |
      sh -s -- -y --no-modify-path --default-toolchain "$needed" >&2
  fi
  export RUSTUP_TOOLCHAIN=$needed
  has_rust "$needed" || rustup toolchain install "$needed" >&2
}

require_c_tools
require_rust
