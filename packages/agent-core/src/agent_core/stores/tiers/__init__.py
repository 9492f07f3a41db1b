"""`Memory`'s optional tiers: Redis in front of the store, and Blob Storage behind it."""
