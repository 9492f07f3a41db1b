@minLength(3)
param name string
param location string
param tags object
param containers string[] = []

@description('Who may use its blobs, and as what.')
param access { principalId: string, role: string }

resource account 'Microsoft.Storage/storageAccounts@2023-05-01' = {
  name: name
  location: location
  tags: tags
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { allowSharedKeyAccess: false, allowBlobPublicAccess: false, minimumTlsVersion: 'TLS1_2' }

  resource blobs 'blobServices' = {
    name: 'default'

    resource each 'containers' = [for container in containers: { name: container }]
  }
}

resource grant 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: account
  name: guid(account.id, access.principalId, access.role)
  properties: {
    principalId: access.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', access.role)
  }
}

output id string = account.id
output name string = account.name
output endpoint string = account.properties.primaryEndpoints.blob
