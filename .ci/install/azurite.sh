# shellcheck shell=bash
# Microsoft's emulator of Blob Storage, which Memory's cold tier is tested on.
if ! command -v azurite-blob >/dev/null; then
    [ -x .tools/azurite/node_modules/.bin/azurite-blob ] ||
        npm install --silent --ignore-scripts --prefix .tools/azurite azurite@3.37.0
    export PATH="$PATH:$PWD/.tools/azurite/node_modules/.bin"
fi
