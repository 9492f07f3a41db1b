param accountName string
param projectName string
param location string
param tags object
param deployments object
param insightsName string

resource account 'Microsoft.CognitiveServices/accounts@2025-06-01' = {
  name: accountName
  location: location
  tags: tags
  kind: 'AIServices'
  sku: { name: 'S0' }
  identity: { type: 'SystemAssigned' }
  properties: {
    allowProjectManagement: true
    customSubDomainName: accountName
    disableLocalAuth: true
    publicNetworkAccess: 'Enabled'
  }
}

// An account takes one change at a time.
@batchSize(1)
resource models 'Microsoft.CognitiveServices/accounts/deployments@2025-06-01' = [
  for deployment in items(deployments): {
    parent: account
    name: deployment.key
    sku: { name: deployment.value.sku, capacity: deployment.value.capacity }
    properties: {
      model: { format: deployment.value.format, name: deployment.value.model, version: deployment.value.version }
    }
  }
]

resource project 'Microsoft.CognitiveServices/accounts/projects@2025-06-01' = {
  parent: account
  name: projectName
  location: location
  tags: tags
  identity: { type: 'SystemAssigned' }
  properties: { displayName: projectName }
  dependsOn: [models]
}

resource insights 'Microsoft.Insights/components@2020-02-02' existing = {
  name: insightsName
}

// Foundry passes this connection string to each hosted agent.
resource tracing 'Microsoft.CognitiveServices/accounts/projects/connections@2025-04-01-preview' = {
  parent: project
  name: insightsName
  properties: {
    category: 'AppInsights'
    authType: 'ApiKey'
    target: insights.id
    credentials: { key: insights.properties.ConnectionString }
    isSharedToAll: true
    metadata: { ApiType: 'Azure', ResourceId: insights.id }
  }
}
