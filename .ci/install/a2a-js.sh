# shellcheck shell=bash
# The A2A project's JavaScript client, which a test holds a conversation with.
[ -d .tools/a2a-js/node_modules/@a2a-js/sdk ] ||
    npm install --silent --ignore-scripts --prefix .tools/a2a-js @a2a-js/sdk@1.3.0
