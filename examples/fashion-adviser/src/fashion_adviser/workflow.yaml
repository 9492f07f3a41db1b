kind: Workflow
trigger:
  kind: OnConversationStart
  actions:
    - kind: InvokeAzureAgent
      agent: {name: judge}
      output: {responseObject: Local.verdict}
    - kind: If
      condition: =Local.verdict.topic = "fashion"
      then:
        - kind: InvokeAzureAgent
          agent: {name: stylist}
      else:
        - kind: InvokeAzureAgent
          agent: {name: generalist}
