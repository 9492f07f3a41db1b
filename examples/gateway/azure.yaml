# One service, so one image. infra/gateway.bicepparam deploys it as two Container Apps.
name: architecture-gateway
requiredVersions:
  azd: ">=1.31.1"
infra:
  provider: bicep
  path: infra

services:
  gateway:
    host: containerapp
    project: .
    language: docker
    docker: {path: .agent-core/image/Dockerfile, context: .agent-core/image, remoteBuild: true}
    hooks:
      prepackage:
        posix: {shell: sh, run: uv run agent-core pack}
        windows: {shell: pwsh, run: uv run agent-core pack}
