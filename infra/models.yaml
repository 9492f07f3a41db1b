# The deployments behind the two tiers. `fast` is also the default model.
fast: gpt-5.4-mini
rich: gpt-5.4

# Capacity is in thousands of tokens a minute. A specialist may name any of these as its `model`.
# Nothing is deployed to an existing project: list the deployments that it has.
deployments:
  gpt-5.4-mini: {format: OpenAI, model: gpt-5.4-mini, version: "2026-03-17", sku: GlobalStandard, capacity: 100}
  gpt-5.4: {format: OpenAI, model: gpt-5.4, version: "2026-03-05", sku: GlobalStandard, capacity: 50}
