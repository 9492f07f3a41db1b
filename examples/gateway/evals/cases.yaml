# Model-labelled. `tool` and `text` are judged only when a model is configured.
- {message: "How many times should we retry a call that failed?", specialist: architect, tool: file_search, text: three}
- {message: "What database do we use by default?", specialist: architect, tool: file_search, text: PostgreSQL}
- {message: "How often must secrets be rotated?", specialist: architect, tool: file_search, text: "90"}
- {message: "How fast must payments recover if a region fails?", specialist: architect, tool: file_search, text: "30"}
- {message: "May billing read the tables of the orders service?", specialist: architect, tool: file_search}
