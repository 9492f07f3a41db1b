# shellcheck shell=bash
# docker-compose reads compose.yaml, which needs no Docker engine.
if ! command -v docker-compose >/dev/null; then
    [ -x .tools/compose/bin/docker-compose ] || micromamba create -q -y -p "$PWD/.tools/compose" -c conda-forge docker-compose >/dev/null
    export PATH="$PATH:$PWD/.tools/compose/bin"
fi
