#!/usr/bin/env bash
# Installs fresh copies of the agent hosts, and tests evt in them with a mock model and no network.
# Usage: scripts/test-hosts.sh [GO-TEST-FLAG...]    As root, on Debian, with micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/install.sh
. scripts/install.sh

# The hosts run as an ordinary user, who must be able to read them.
export EVT_HOSTS=/var/cache/evt-hosts
umask 022
debian iproute2 bubblewrap socat python3 git
conda $EVT_HOSTS/node nodejs=24
PATH=$EVT_HOSTS/node/bin:$PATH
node_modules $EVT_HOSTS/claude @anthropic-ai/claude-code@2.1.358
node_modules $EVT_HOSTS/codex @openai/codex@0.177.4
node_modules $EVT_HOSTS/qwen @qwen-code/qwen-code@0.24.4
node_modules $EVT_HOSTS/grok @xai-official/grok@1.0.41
node_modules $EVT_HOSTS/letta @letta-ai/letta-code@0.34.98
node_modules $EVT_HOSTS/gemini @google/gemini-cli@0.72.0
node_modules $EVT_HOSTS/opencode opencode-ai@1.19.5
node_modules $EVT_HOSTS/pi @earendil-works/pi-coding-agent@1.11.0
node_modules $EVT_HOSTS/copilot @github/copilot@1.0.102
go test -tags realtools ./tests -run '^TestHost' -count 1 -parallel 4 -timeout 30m "$@"
