# Shared by the checks in this folder. They run from $work, which is outside the checkout.
# shellcheck shell=bash
set -euo pipefail
root="$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)"
work="$(mktemp -d)"
clean_up() { rm -rf "$work"; }
trap clean_up EXIT
cd "$work"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: expect PATTERN COMMAND...
expect() {
  local output
  output="$("${@:2}" 2>&1)" || fail "${*:2}"$'\n'"$output"
  grep --quiet --extended-regexp -- "$1" <<< "$output" || fail "no '$1' from ${*:2}"$'\n'"$output"
}

# Usage: expect_refusal PATTERN COMMAND...
expect_refusal() {
  local output
  ! output="$("${@:2}" 2>&1)" || fail "it succeeded: ${*:2}"
  grep --quiet --extended-regexp -- "$1" <<< "$output" || fail "no '$1' from ${*:2}"$'\n'"$output"
}

# Usage: make_git_repository SOURCE_ARCHIVE FOLDER [LINE_FOR_BAZELRC]
make_git_repository() {
  mkdir "$2"
  tar --extract --strip-components=1 --file="$1" --directory="$2"
  echo "${3:-}" >> "$2/.bazelrc"
  git -C "$2" init --quiet
  git -C "$2" add --all
  git -C "$2" -c user.name=kiln -c user.email=kiln@example.invalid commit --quiet --message=Release
}
