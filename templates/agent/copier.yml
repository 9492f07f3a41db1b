# `agent-core scaffold` supplies the variables; docs/projects.md lists them.
_envops:
  trim_blocks: true
  keep_trailing_newline: true
  undefined: jinja2.StrictUndefined

instructions:
  type: str
  when: false
  default: >-
    Answer briefly.
    {% if knowledge %}Search the documents first, and cite the file.{% else %}Use your tools, and never guess.{% endif %}
