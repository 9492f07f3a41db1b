// Keeps Foundry's own threads, files and vector stores in this subscription. The assistant's history is not among them.
import { roles } from 'roles.bicep'

@minLength(3)
param token string
param location string
param tags object
param accountName string
param projectName string

@description('The project\'s identity.')
param principalId string

var cosmosName = 'cosmos-foundry-${token}'
var storageName = 'stai${token}'

resource account 'Microsoft.CognitiveServices/accounts@2025-06-01' existing = {
  name: accountName
}

resource project 'Microsoft.CognitiveServices/accounts/projects@2025-06-01' existing = {
  parent: account
  name: projectName
}

// An account of its own, since the project must be its operator.
module cosmos 'cosmos.bicep' = {
  name: 'standard-cosmos'
  params: { name: cosmosName, location: location, tags: tags }
}

resource threads 'Microsoft.DocumentDB/databaseAccounts@2024-05-15' existing = {
  name: cosmosName
}

module storage 'storage.bicep' = {
  name: 'standard-storage'
  params: {
    name: storageName
    location: location
    tags: tags
    access: { principalId: principalId, role: roles.blobDataOwner }
  }
}

resource search 'Microsoft.Search/searchServices@2023-11-01' = {
  name: 'search-${token}'
  location: location
  tags: tags
  sku: { name: 'basic' }
  properties: { disableLocalAuth: true, replicaCount: 1, partitionCount: 1 }
}

resource searchRoles 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in [roles.searchIndexDataContributor, roles.searchServiceContributor]: {
    scope: search
    name: guid(search.id, principalId, role)
    properties: {
      principalId: principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
    }
  }
]

resource cosmosOperator 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: threads
  name: guid(threads.id, principalId, roles.cosmosOperator)
  properties: {
    principalId: principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', roles.cosmosOperator)
  }
  dependsOn: [cosmos]
}

resource toThreads 'Microsoft.CognitiveServices/accounts/projects/connections@2025-04-01-preview' = {
  parent: project
  name: cosmosName
  properties: {
    category: 'CosmosDb'
    authType: 'AAD'
    target: cosmos.outputs.endpoint
    metadata: { ApiType: 'Azure', ResourceId: cosmos.outputs.id, location: location }
  }
}

resource toFiles 'Microsoft.CognitiveServices/accounts/projects/connections@2025-04-01-preview' = {
  parent: project
  name: storageName
  properties: {
    category: 'AzureStorageAccount'
    authType: 'AAD'
    target: storage.outputs.endpoint
    metadata: { ApiType: 'Azure', ResourceId: storage.outputs.id, location: location }
  }
  dependsOn: [toThreads]
}

resource toVectors 'Microsoft.CognitiveServices/accounts/projects/connections@2025-04-01-preview' = {
  parent: project
  name: search.name
  properties: {
    category: 'CognitiveSearch'
    authType: 'AAD'
    target: 'https://${search.name}.search.windows.net'
    metadata: { ApiType: 'Azure', ResourceId: search.id, location: location }
  }
  dependsOn: [toFiles]
}

resource accountHost 'Microsoft.CognitiveServices/accounts/capabilityHosts@2025-04-01-preview' = {
  parent: account
  name: 'agents'
  properties: { capabilityHostKind: 'Agents' }
  dependsOn: [toVectors]
}

resource projectHost 'Microsoft.CognitiveServices/accounts/projects/capabilityHosts@2025-04-01-preview' = {
  parent: project
  name: 'agents'
  properties: {
    threadStorageConnections: [toThreads.name]
    storageConnections: [toFiles.name]
    vectorStoreConnections: [toVectors.name]
  }
  dependsOn: [accountHost, searchRoles, cosmosOperator]
}

// The capability host makes this database.
resource keepsThreads 'Microsoft.DocumentDB/databaseAccounts/sqlRoleAssignments@2024-05-15' = {
  parent: threads
  name: guid(threads.id, principalId, roles.cosmosDataContributor)
  properties: {
    principalId: principalId
    roleDefinitionId: '${threads.id}/sqlRoleDefinitions/${roles.cosmosDataContributor}'
    scope: '${threads.id}/dbs/enterprise_memory'
  }
  dependsOn: [projectHost]
}
