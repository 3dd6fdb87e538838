# Source this to put the pinned tools on PATH. The folder must be readable by all, because Gitea and
# PostgreSQL run as an unprivileged user when the tests run as root.
export CLAIMDESK_TOOLS="${CLAIMDESK_TOOLS:-${TMPDIR:-/var/tmp}/claimdesk-tools}"
export PATH="$CLAIMDESK_TOOLS/conda/bin:$PATH"
export CGO_ENABLED=0
