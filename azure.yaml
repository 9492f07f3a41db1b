# `azd up` deploys the router to Foundry Agent Service. The other targets are off until their variable is true.
name: assistant
requiredVersions:
  azd: ">=1.31.1"
  extensions:
    azure.ai.agents: ">=1.0.0-beta.11"
infra:
  provider: bicep
  path: infra

hooks:
  preprovision:
    posix: {shell: sh, run: uv run --no-dev agent-core hosting check}
    windows: {shell: pwsh, run: uv run --no-dev agent-core hosting check}
  # A hosted agent has no identity until it is deployed, so Bicep cannot give it roles.
  postdeploy:
    posix: {shell: sh, run: uv run --no-dev agent-core hosting grant}
    windows: {shell: pwsh, run: uv run --no-dev agent-core hosting grant}

services:
  router:
    host: azure.ai.agent
    condition: ${DEPLOY_FOUNDRY=true}
    kind: hosted
    name: router
    project: .
    language: docker
    docker: {path: Dockerfile, context: ., remoteBuild: true}
    protocols: [{protocol: responses, version: 2.0.0}]
    container:
      resources: {cpu: "1", memory: 2Gi}
    # ${NAME} is an output of infra/main.bicep, or a value from `azd env set NAME VALUE`.
    # Foundry refuses PORT, and names that start with FOUNDRY_ or AGENT_.
    env:
      AGENTCORE_PROVIDER: foundry
      AGENTCORE_MODEL_FAST: ${AGENTCORE_MODEL_FAST}
      AGENTCORE_MODEL_RICH: ${AGENTCORE_MODEL_RICH}
      AGENTCORE_STORE: ${AGENTCORE_STORE}
      AGENTCORE_STORE_DATABASE: agent-core
      AGENTCORE_DOORS: responses

  # Its variables are in infra/app.bicepparam, which azd finds by the service's name.
  app:
    host: containerapp
    condition: ${DEPLOY_CONTAINER_APPS=false}
    project: .
    language: docker
    docker: {path: Dockerfile, context: ., remoteBuild: true}

  # Its variables are `functionVariables` in infra/main.parameters.json.
  functions:
    host: function
    condition: ${DEPLOY_FUNCTIONS=false}
    project: functions
    dist: ../.agent-core/functions
    language: python
    remoteBuild: false
    hooks:
      prepackage:
        posix: {shell: sh, run: uv run --no-dev agent-core hosting stage}
        windows: {shell: pwsh, run: uv run --no-dev agent-core hosting stage}
