# `agent-core init` supplies `name`, `sources` and `starter`.
_envops:
  trim_blocks: true
  keep_trailing_newline: true
  undefined: jinja2.StrictUndefined
