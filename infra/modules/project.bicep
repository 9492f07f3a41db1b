// What a Foundry project needs to host agents, whether it is new or was there before.
import { roles } from 'roles.bicep'

param accountName string
param projectName string
param registryId string
param registryServer string
param deployer { id: string, type: string }
param appPrincipals string[]

@description('In a project that was there before, its own roles and the deployer\'s are left as they are.')
param isNew bool

resource account 'Microsoft.CognitiveServices/accounts@2025-06-01' existing = {
  name: accountName
}

resource project 'Microsoft.CognitiveServices/accounts/projects@2025-06-01' existing = {
  parent: account
  name: projectName
}

// The stable API version refuses this kind of connection.
resource registry 'Microsoft.CognitiveServices/accounts/projects/connections@2025-04-01-preview' = {
  parent: project
  name: last(split(registryId, '/'))
  properties: {
    category: 'ContainerRegistry'
    authType: 'ManagedIdentity'
    target: registryServer
    credentials: { clientId: project.identity.principalId, resourceId: registryId }
    isSharedToAll: true
    metadata: { ResourceId: registryId }
  }
}

resource projectCallsModels 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (isNew) {
  scope: account
  name: guid(project.id, roles.foundryUser)
  properties: {
    principalId: project.identity.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.foundryUser)
  }
}

resource deployerManages 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (isNew) {
  scope: project
  name: guid(project.id, deployer.id, roles.foundryProjectManager)
  properties: {
    principalId: deployer.id
    principalType: deployer.type
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.foundryProjectManager)
  }
}

resource appsCallModels 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for principal in appPrincipals: {
    scope: project
    name: guid(project.id, principal, roles.foundryUser)
    properties: {
      principalId: principal
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.foundryUser)
    }
  }
]

output principalId string = project.identity.principalId
output endpoint string = 'https://${account.properties.customSubDomainName}.services.ai.azure.com/api/projects/${projectName}'
output registryConnection string = registry.name
