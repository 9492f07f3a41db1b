@minLength(5)
param name string
param location string
param tags object

resource registry 'Microsoft.ContainerRegistry/registries@2023-11-01-preview' = {
  name: name
  location: location
  tags: tags
  sku: { name: 'Basic' }
  properties: {
    adminUserEnabled: false
    // Managed identities pull with tokens of this kind.
    policies: { azureADAuthenticationAsArmPolicy: { status: 'enabled' } }
  }
}

output id string = registry.id
output name string = registry.name
output server string = registry.properties.loginServer
