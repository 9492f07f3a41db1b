param accountName string
param name string

resource account 'Microsoft.DocumentDB/databaseAccounts@2024-05-15' existing = {
  name: accountName
}

resource database 'Microsoft.DocumentDB/databaseAccounts/sqlDatabases@2024-05-15' = {
  parent: account
  name: name
  properties: { resource: { id: name } }
}

// The store refuses a container with another key, time to live or fewer indexes.
resource documents 'Microsoft.DocumentDB/databaseAccounts/sqlDatabases/containers@2024-05-15' = {
  parent: database
  name: 'documents'
  properties: {
    resource: {
      id: 'documents'
      partitionKey: { paths: ['/scope', '/part'], kind: 'MultiHash', version: 2 }
      defaultTtl: -1
      indexingPolicy: {
        indexingMode: 'consistent'
        automatic: true
        includedPaths: [
          { path: '/scope/?' }
          { path: '/part/?' }
          { path: '/kind/?' }
          { path: '/seq/?' }
          { path: '/tag/?' }
        ]
        excludedPaths: [{ path: '/*' }]
      }
    }
  }
}
