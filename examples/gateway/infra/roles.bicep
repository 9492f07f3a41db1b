param image string
param platform object

@secure()
@minLength(1)
@description('The callers of the gateway, as user:key pairs.')
param apiKeys string

@secure()
@minLength(16)
@description('What the gateway sends to the specialist.')
param specialistKey string

module specialist '../../../infra/container-app.bicep' = {
  name: 'role-specialist'
  params: {
    service: 'specialist'
    image: image
    platform: platform
    external: false
    variables: { AGENTCORE_DOORS: 'a2a', AGENTCORE_STORE_DATABASE: 'specialist' }
    secrets: { AGENTCORE_API_KEYS: 'gateway:${specialistKey}' }
  }
}

module gateway '../../../infra/container-app.bicep' = {
  name: 'role-gateway'
  params: {
    service: 'gateway'
    image: image
    platform: platform
    variables: {
      AGENTCORE_AGENTS: 'consultant,editor'
      AGENTCORE_ROUTES: 'gateway.api:routes'
      AGENTCORE_STORE_DATABASE: 'gateway'
      SPECIALIST_URL: 'https://specialist.internal.${platform.domain}'
    }
    secrets: { AGENTCORE_API_KEYS: apiKeys, SPECIALIST_KEY: specialistKey }
  }
  dependsOn: [specialist]
}
