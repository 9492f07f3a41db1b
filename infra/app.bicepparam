// The Container App of the service `app`. For another, copy this file to the new service's name, and change `app` in it.
using 'container-app.bicep'

param service = 'app'
param image = readEnvironmentVariable('SERVICE_APP_IMAGE_NAME')
param platform = json(base64ToString(readEnvironmentVariable('CONTAINER_APPS_PLATFORM')))

// One variable a line. `readEnvironmentVariable` reads what `azd env set` has set.
param variables = {
  AGENTCORE_STORE_DATABASE: 'agent-core'
  AGENTCORE_ENTRA_AUDIENCE: readEnvironmentVariable('AGENTCORE_ENTRA_AUDIENCE', '')
}

param secrets = {
  AGENTCORE_API_KEYS: readEnvironmentVariable('AGENTCORE_API_KEYS', '')
}
