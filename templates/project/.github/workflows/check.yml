name: Check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@v7
      - name: Keep the matcher's encoder between runs
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: encoder-${{ hashFiles('uv.lock') }}
      - name: Lint
        run: uv run ruff check
      - name: Types
        run: uv run pyright
      - name: Validate
        run: uv run agent-core validate
        # List each variable that a specialist needs. Nothing is contacted, so a key can be any word:
        # env:
        #   MAPS_URL: https://maps.example.com/mcp
        #   MAPS_KEY: unused
      - name: Tests
        run: uv run pytest
      - name: Routing gate
        run: uv run agent-core eval --matcher-only --baseline routing-baseline.json
