#!/usr/bin/env bash
# Runs only the tests in files with the e2e build tag, for when the others have just been run.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/env.sh

files=$(grep -rlE --include='*_test.go' --exclude-dir=node_modules '^//go:build (.* )?e2e\b' .)
names=$(xargs sed -nE 's/^func ((Test|Fuzz|Example)\w*)\(.*/\1/p' <<<"$files" | sort -u | paste -sd '|')
xargs dirname <<<"$files" | sort -u | xargs go test -tags e2e -run "^($names)\$" "$@"
