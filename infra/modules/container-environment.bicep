param name string
param location string
param tags object
param logsName string

resource logs 'Microsoft.OperationalInsights/workspaces@2023-09-01' existing = {
  name: logsName
}

resource environment 'Microsoft.App/managedEnvironments@2024-03-01' = {
  name: name
  location: location
  tags: tags
  // Through Azure Monitor, logs need no workspace key.
  properties: { appLogsConfiguration: { destination: 'azure-monitor' } }
}

resource diagnostics 'Microsoft.Insights/diagnosticSettings@2021-05-01-preview' = {
  scope: environment
  name: 'logs'
  properties: { workspaceId: logs.id, logs: [{ categoryGroup: 'allLogs', enabled: true }] }
}

output id string = environment.id
output domain string = environment.properties.defaultDomain
