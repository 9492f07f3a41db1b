import { roles } from 'roles.bicep'
import { withTenant } from 'variables.bicep'

@minLength(3)
param token string
param location string
param tags object
param identityName string

@secure()
param variables object

var name = 'func-${token}'

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: identityName
}

module storage 'storage.bicep' = {
  name: 'functions-storage'
  params: {
    name: 'stfunc${token}'
    location: location
    tags: tags
    containers: ['releases']
    access: { principalId: identity.properties.principalId, role: roles.blobDataOwner }
  }
}

resource plan 'Microsoft.Web/serverfarms@2023-12-01' = {
  name: 'plan-${token}'
  location: location
  tags: tags
  kind: 'functionapp'
  sku: { tier: 'FlexConsumption', name: 'FC1' }
  properties: { reserved: true }
}

var defaults = {
  AzureWebJobsStorage__accountName: storage.outputs.name
  AzureWebJobsStorage__credential: 'managedidentity'
  AzureWebJobsStorage__clientId: identity.properties.clientId
  AGENTCORE_PUBLIC_URL: 'https://${name}.azurewebsites.net'
  AGENTCORE_STORE_DATABASE: 'agent-core'
  AGENTCORE_ENCODER: '.agent-core/encoder'
  AGENTCORE_CACHE: '.agent-core/cache'
  // Azure ends an HTTP call after 230 seconds.
  AGENTCORE_TURN_TIMEOUT_SECONDS: '220'
  OTEL_SERVICE_NAME: 'functions'
}

resource app 'Microsoft.Web/sites@2023-12-01' = {
  name: name
  location: location
  tags: union(tags, { 'azd-service-name': 'functions' })
  kind: 'functionapp,linux'
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${identity.id}': {} } }
  properties: {
    serverFarmId: plan.id
    httpsOnly: true
    siteConfig: {
      minTlsVersion: '1.2'
      appSettings: map(items(withTenant(union(defaults, variables), tenant().tenantId)), variable => {
        name: variable.key
        value: variable.value
      })
    }
    functionAppConfig: {
      runtime: { name: 'python', version: '3.11' }
      deployment: {
        storage: {
          type: 'blobContainer'
          value: '${storage.outputs.endpoint}releases'
          authentication: { type: 'UserAssignedIdentity', userAssignedIdentityResourceId: identity.id }
        }
      }
      // Python's default is one request for each instance, and a turn mostly waits for the model.
      scaleAndConcurrency: {
        instanceMemoryMB: 2048
        maximumInstanceCount: 40
        triggers: { http: { perInstanceConcurrency: 32 } }
      }
    }
  }
}

output url string = 'https://${app.properties.defaultHostName}'
