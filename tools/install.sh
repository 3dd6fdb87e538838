#!/usr/bin/env bash
# Installs whatever is missing of the named groups: "lint", "components", or by default both.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/env.sh
umask 022

fail() {
  echo "tools/install.sh: $*" >&2
  exit 1
}

conda_packages() {
  local prefix="$CLAIMDESK_TOOLS/conda" action=create missing=() package
  for package in "$@"; do
    compgen -G "$prefix/conda-meta/${package/=/-}[-.]*.json" >/dev/null || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  command -v micromamba >/dev/null ||
    fail "micromamba is needed to install ${missing[*]} from conda-forge; install it and put it on PATH"
  [[ ! -d $prefix/conda-meta ]] || action=install
  micromamba "$action" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
}

lint() {
  conda_packages golangci-lint=2.12.2 go-task=3.51.1 nodejs=24.16.0
  npm --prefix tools ls >/dev/null 2>&1 || npm --prefix tools ci --no-audit --no-fund
}

browser() {
  if command -v chromium >/dev/null && [[ -n $(fc-list Inter 2>/dev/null) ]]; then
    return
  fi
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    fail "chromium on PATH and the Inter font are needed; on Debian: apt-get install chromium fonts-inter fontconfig"
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends chromium fonts-inter fontconfig
}

# No package's install script runs. SQLite's binding is compiled here, against Node's own headers.
backstage() {
  local dir="$CLAIMDESK_TOOLS/backstage" wanted=e2e/backstage/backend/package.json program
  ! cmp -s "$wanted" "$dir/installed.json" || return 0
  for program in g++ make python3; do
    command -v "$program" >/dev/null || fail "$program is needed to build Backstage's SQLite binding"
  done
  rm -rf "$dir"
  mkdir -p "$dir"
  cp "$wanted" "$dir"
  npm --prefix "$dir" install --ignore-scripts --no-audit --no-fund --loglevel error
  CXXFLAGS=-w npm_config_nodedir="$CLAIMDESK_TOOLS/conda" npm --prefix "$dir/node_modules/better-sqlite3" run --silent build-release >/dev/null
  cp "$wanted" "$dir/installed.json"
}

components() {
  conda_packages kubernetes-server=1.34.3 gitea=1.25.5 flux=2.8.8 postgresql=18 nodejs=24.16.0 opentofu=1.11.5
  browser
  backstage
  # Build etcd now, so that it does not count against a test's time.
  go -C tools/etcd tool -n server >/dev/null
  # The same for Crossplane's functions and render engine, with the newer Go that their modules name.
  local tool
  for tool in functions/function-go-templating functions/function-environment-configs render/function-patch-and-transform render/render; do
    GOTOOLCHAIN=auto go -C "tools/${tool%/*}" tool -n "${tool#*/}" >/dev/null
  done
}

(($#)) || set -- lint components
for group in "$@"; do
  case $group in
    lint | components) "$group" ;;
    *) fail "unknown group $group; use lint or components" ;;
  esac
done
