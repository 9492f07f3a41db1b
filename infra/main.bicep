targetScope = 'subscription'

@minLength(1)
@maxLength(64)
param environmentName string
param location string

@description('Who deploys. They may then create and call agents in the project.')
param principalId string
param principalType string = 'User'

@description('The resource id of a Foundry project to use in place of a new one.')
param existingProjectId string = ''

// These are text, so that they are true for the same words as a `condition` in azure.yaml.
param deployStandardSetup string = 'false'
param deployContainerApps string = 'false'
param deployFunctions string = 'false'

@secure()
param functionVariables object = {}

var yes = ['1', 'true', 'TRUE', 'True', 'yes', 'YES', 'Yes']
var hasContainerApps = contains(yes, deployContainerApps)
var hasFunctions = contains(yes, deployFunctions)
var isNewProject = empty(existingProjectId)

var token = uniqueString(subscription().id, environmentName, location)
var tags = { 'azd-env-name': environmentName }
var groupName = 'rg-${environmentName}'
var models = loadYamlContent('models.yaml')

// Each hosted agent names its database in azure.yaml.
var services = items(loadYamlContent('../azure.yaml').services)
var databases = union(
  ['agent-core'],
  map(services, service => any(service.value).?env.?AGENTCORE_STORE_DATABASE ?? 'agent-core')
)

var projectId = isNewProject
  ? '${subscription().id}/resourceGroups/${groupName}/providers/Microsoft.CognitiveServices/accounts/ai-${token}/projects/assistant'
  : existingProjectId
var projectPath = split(projectId, '/')

resource group 'Microsoft.Resources/resourceGroups@2023-07-01' = {
  name: groupName
  location: location
  tags: tags
}

module monitoring 'modules/monitoring.bicep' = {
  name: 'monitoring'
  scope: group
  params: { token: token, location: location, tags: tags }
}

module cosmos 'modules/cosmos.bicep' = {
  name: 'cosmos'
  scope: group
  params: { name: 'cosmos-${token}', location: location, tags: tags, databases: databases }
}

module foundry 'modules/foundry.bicep' = if (isNewProject) {
  name: 'foundry'
  scope: group
  params: {
    accountName: projectPath[8]
    projectName: projectPath[10]
    location: location
    tags: tags
    deployments: models.deployments
    insightsName: monitoring.outputs.insightsName
  }
}

module registry 'modules/registry.bicep' = {
  name: 'registry'
  scope: group
  params: { name: 'cr${token}', location: location, tags: tags }
}

module identity 'modules/identity.bicep' = if (hasContainerApps || hasFunctions) {
  name: 'identity'
  scope: group
  params: { name: 'id-${token}', location: location, tags: tags, cosmosName: cosmos.outputs.name }
}

var appPrincipals = hasContainerApps || hasFunctions ? [identity!.outputs.principalId] : []

module project 'modules/project.bicep' = {
  name: 'project-${token}'
  scope: resourceGroup(projectPath[2], projectPath[4])
  params: {
    accountName: projectPath[8]
    projectName: projectPath[10]
    registryId: registry.outputs.id
    registryServer: registry.outputs.server
    deployer: { id: principalId, type: principalType }
    appPrincipals: appPrincipals
    isNew: isNewProject
  }
  dependsOn: [foundry]
}

module pulls 'modules/registry-pull.bicep' = {
  name: 'registry-pull'
  scope: group
  params: { registryName: registry.outputs.name, principals: concat([project.outputs.principalId], appPrincipals) }
}

module standardSetup 'modules/standard-setup.bicep' = if (isNewProject && contains(yes, deployStandardSetup)) {
  name: 'standard-setup'
  scope: group
  params: {
    token: token
    location: location
    tags: tags
    accountName: projectPath[8]
    projectName: projectPath[10]
    principalId: project.outputs.principalId
  }
}

module containerApps 'modules/container-environment.bicep' = if (hasContainerApps) {
  name: 'container-environment'
  scope: group
  params: { name: 'cae-${token}', location: location, tags: tags, logsName: monitoring.outputs.logsName }
}

// What Foundry gives a hosted agent, or azure.yaml does, for the other targets.
var appVariables = {
  FOUNDRY_PROJECT_ENDPOINT: project.outputs.endpoint
  APPLICATIONINSIGHTS_CONNECTION_STRING: monitoring.outputs.connectionString
  AZURE_CLIENT_ID: hasContainerApps || hasFunctions ? identity!.outputs.clientId : ''
  AGENTCORE_PROVIDER: 'foundry'
  AGENTCORE_MODEL_FAST: models.fast
  AGENTCORE_MODEL_RICH: models.rich
  AGENTCORE_STORE: cosmos.outputs.endpoint
}

module functions 'modules/functions.bicep' = if (hasFunctions) {
  name: 'functions'
  scope: group
  params: {
    token: token
    location: location
    tags: tags
    identityName: identity!.outputs.name
    variables: union(appVariables, functionVariables)
  }
}

output AZURE_RESOURCE_GROUP string = group.name
output AZURE_TENANT_ID string = tenant().tenantId
output AZURE_AI_ACCOUNT_NAME string = projectPath[8]
output AZURE_AI_PROJECT_NAME string = projectPath[10]
output AZURE_AI_PROJECT_ID string = projectId
output AZURE_AI_PROJECT_ACR_CONNECTION_NAME string = project.outputs.registryConnection
output AZURE_CONTAINER_REGISTRY_ENDPOINT string = registry.outputs.server
output AZURE_CONTAINER_REGISTRY_RESOURCE_ID string = registry.outputs.id
output AZURE_COSMOS_ACCOUNT_ID string = cosmos.outputs.id
output FOUNDRY_PROJECT_ENDPOINT string = project.outputs.endpoint
output AGENTCORE_MODEL_FAST string = models.fast
output AGENTCORE_MODEL_RICH string = models.rich
output AGENTCORE_STORE string = cosmos.outputs.endpoint
output FUNCTIONS_URL string = hasFunctions ? functions!.outputs.url : ''
output CONTAINER_APPS_DOMAIN string = hasContainerApps ? containerApps!.outputs.domain : ''

@description('What container-app.bicep needs. It is JSON in Base64, which passes through an environment file unchanged.')
output CONTAINER_APPS_PLATFORM string = hasContainerApps
  ? base64(string({
      location: location
      tags: tags
      environmentId: containerApps!.outputs.id
      domain: containerApps!.outputs.domain
      identityId: identity!.outputs.id
      registryServer: registry.outputs.server
      cosmosName: cosmos.outputs.name
      variables: appVariables
    }))
  : ''
