param name string
param location string
param tags object
param databases string[] = []

resource account 'Microsoft.DocumentDB/databaseAccounts@2024-05-15' = {
  name: name
  location: location
  tags: tags
  kind: 'GlobalDocumentDB'
  properties: {
    databaseAccountOfferType: 'Standard'
    capabilities: [{ name: 'EnableServerless' }]
    consistencyPolicy: { defaultConsistencyLevel: 'Session' }
    locations: [{ locationName: location, failoverPriority: 0, isZoneRedundant: false }]
    disableLocalAuth: true
    minimalTlsVersion: 'Tls12'
  }
}

@batchSize(1)
module contents 'database.bicep' = [
  for database in databases: {
    name: 'database-${uniqueString(database)}'
    params: { accountName: account.name, name: database }
  }
]

output id string = account.id
output name string = account.name
output endpoint string = account.properties.documentEndpoint
