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
    docker:
      path: ../../Dockerfile
      context: ../..
      buildArgs: [PROJECT=examples/gateway]
      remoteBuild: true
