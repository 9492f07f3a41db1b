"""The store in Azure Cosmos DB. Importing this package, or its schema, does not import the SDK."""
