// azd deploys this once the image is built, so no placeholder image ever runs.
import { withTenant } from 'modules/variables.bicep'

@maxLength(32)
param service string
param image string
param platform object
param variables object = {}

@secure()
param secrets object = {}

@description('Whether it can be reached from outside the Container Apps environment.')
param external bool = true
param minReplicas int = 2
param maxReplicas int = 10

var port = 8088
var defaults = {
  AGENTCORE_PUBLIC_URL: 'https://${service}.${external ? '' : 'internal.'}${platform.domain}'
  OTEL_SERVICE_NAME: service
}
var plain = withTenant(union(platform.variables, defaults, variables), tenant().tenantId)
var hidden = filter(items(secrets), secret => !empty(secret.value))

func secretName(variable string) string => toLower(replace(variable, '_', '-'))

module database 'modules/database.bicep' = {
  name: 'database-of-${service}'
  params: { accountName: platform.cosmosName, name: variables.?AGENTCORE_STORE_DATABASE ?? 'agent-core' }
}

resource app 'Microsoft.App/containerApps@2024-03-01' = {
  name: service
  location: platform.location
  tags: union(platform.tags, { 'azd-service-name': service })
  identity: { type: 'UserAssigned', userAssignedIdentities: { '${platform.identityId}': {} } }
  properties: {
    environmentId: platform.environmentId
    configuration: {
      activeRevisionsMode: 'Single'
      ingress: { external: external, targetPort: port, transport: 'http', allowInsecure: false }
      registries: [{ server: platform.registryServer, identity: platform.identityId }]
      secrets: [for secret in hidden: { name: secretName(secret.key), value: secret.value }]
    }
    template: {
      terminationGracePeriodSeconds: 30
      containers: [
        {
          name: 'assistant'
          image: image
          resources: { cpu: 1, memory: '2Gi' }
          env: concat(
            map(items(plain), variable => { name: variable.key, value: variable.value }),
            map(hidden, secret => { name: secret.key, secretRef: secretName(secret.key) })
          )
          probes: [{ type: 'Readiness', httpGet: { path: '/readiness', port: port }, periodSeconds: 5 }]
        }
      ]
      scale: {
        minReplicas: minReplicas
        maxReplicas: maxReplicas
        rules: [{ name: 'requests', http: { metadata: { concurrentRequests: '50' } } }]
      }
    }
  }
  dependsOn: [database]
}
