# shellcheck shell=bash
# Bicep builds and lints infra/.
if ! command -v bicep >/dev/null; then
    bicep_home="$PWD/.tools/bicep-runtime"
    [ -f "$bicep_home/libexec/bicep/bicep.dll" ] || micromamba create -q -y -p "$bicep_home" -c conda-forge bicep >/dev/null
    # The package asks for an older .NET than it installs, and its own launcher needs an activated environment.
    mkdir -p .tools/bicep/bin
    printf '#!/bin/sh\nDOTNET_ROLL_FORWARD=Major exec "%s/lib/dotnet/dotnet" exec "%s/libexec/bicep/bicep.dll" "$@"\n' \
        "$bicep_home" "$bicep_home" >.tools/bicep/bin/bicep
    chmod +x .tools/bicep/bin/bicep
    export PATH="$PATH:$PWD/.tools/bicep/bin"
fi
