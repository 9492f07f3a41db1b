using 'roles.bicep'

param image = readEnvironmentVariable('SERVICE_GATEWAY_IMAGE_NAME')
param platform = json(base64ToString(readEnvironmentVariable('CONTAINER_APPS_PLATFORM')))
param apiKeys = readEnvironmentVariable('AGENTCORE_API_KEYS')
param specialistKey = readEnvironmentVariable('SPECIALIST_KEY')
