# shellcheck shell=bash
# actionlint checks the workflow that `agent-core init` writes.
if ! command -v actionlint >/dev/null; then
    [ -x .tools/actionlint/bin/actionlint ] || micromamba create -q -y -p "$PWD/.tools/actionlint" -c conda-forge actionlint >/dev/null
    export PATH="$PATH:$PWD/.tools/actionlint/bin"
fi
