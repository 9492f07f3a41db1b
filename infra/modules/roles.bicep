@export()
@description('The ids of the built-in roles that are granted here.')
var roles = {
  acrPull: '7f951dda-4ed3-4680-a7ca-43fe172d538d'
  blobDataOwner: 'b7e6dc6d-f1e8-4753-8033-0f276bb0955b'
  cosmosDataContributor: '00000000-0000-0000-0000-000000000002'
  cosmosOperator: '230815da-be43-4aae-9cb4-875f7bd000aa'
  foundryProjectManager: 'eadc314b-1a2d-4efa-be10-5d325db5065e'
  foundryUser: '53ca6127-db72-4b80-b1b0-d745d6d5456d'
  searchIndexDataContributor: '8ebe5a00-799e-43f5-93ac-243d3dce84a7'
  searchServiceContributor: '7ca78c08-252a-4471-8644-bb5ff32d4ba0'
}
