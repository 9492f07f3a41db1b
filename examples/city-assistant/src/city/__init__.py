"""A visitor's assistant for Rome and Florence."""
