# shellcheck shell=bash
# A server that speaks Cosmos DB's protocol, for the store's tests.
if ! command -v cosmosdb-server >/dev/null; then
    [ -x .tools/cosmos/node_modules/.bin/cosmosdb-server ] ||
        npm install --silent --ignore-scripts --prefix .tools/cosmos @vercel/cosmosdb-server@1.0.1
    export PATH="$PATH:$PWD/.tools/cosmos/node_modules/.bin"
fi
