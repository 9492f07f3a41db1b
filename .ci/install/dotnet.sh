# shellcheck shell=bash
# The .NET runtime evaluates the expressions in YAML workflows.
export DOTNET_CLI_TELEMETRY_OPTOUT=1
if ! command -v dotnet >/dev/null; then
    [ -x .tools/dotnet/lib/dotnet/dotnet ] || micromamba create -q -y -p "$PWD/.tools/dotnet" -c conda-forge dotnet-runtime >/dev/null
    export DOTNET_ROOT="$PWD/.tools/dotnet/lib/dotnet"
    export PATH="$PATH:$DOTNET_ROOT"
fi
