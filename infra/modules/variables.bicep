@export()
@description('Leaves out empty variables, and adds the tenant where an audience asks for Entra tokens.')
func withTenant(variables object, tenantId string) object =>
  union(
    empty(variables.?AGENTCORE_ENTRA_AUDIENCE ?? '') ? {} : { AGENTCORE_ENTRA_TENANT: tenantId },
    toObject(filter(items(variables), item => !empty(item.value)), item => item.key, item => item.value)
  )
