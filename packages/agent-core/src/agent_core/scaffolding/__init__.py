"""Makes new projects and specialists from templates."""
