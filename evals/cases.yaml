# Model-labelled messages for the specialists of this project. None is among their examples.
- {message: "I can't log in, it says my password has expired", specialist: helpdesk}
- {message: "VPN won't connect from the hotel", specialist: helpdesk}
- {message: "the printer on the third floor is jammed", specialist: helpdesk}
- {message: "my camera shows a black screen in meetings", specialist: helpdesk}
- {message: "how do I get Photoshop installed?", specialist: helpdesk}
- {message: "I think this email is phishing", specialist: helpdesk}
- {message: "what's the guest wireless password?", specialist: helpdesk, tool: file_search}
- {message: "open a ticket, my mouse has stopped working", specialist: helpdesk, tool: open_ticket}
- {message: "any news on my support tickets?", specialist: helpdesk, tool: list_tickets}

- {message: "I paid for my own flight and want it back", specialist: expenses}
- {message: "what can I still spend on courses this year?", specialist: expenses, tool: check_budget}
- {message: "list what I've expensed", specialist: expenses, tool: list_claims}
- {message: "is my meals allowance used up?", specialist: expenses, tool: check_budget}
- {message: "I bought a monitor for $210, can I claim it?", specialist: expenses}
- message: "claim $23.40 for yesterday's taxi"
  specialist: expenses
  tool: submit_claim
  arguments: {amount: 23.40, category: travel}

- {message: "how much did we sell in February?", specialist: data-analyst, tool: run_sql}
- {message: "which region brings in the most money?", specialist: data-analyst, tool: run_sql}
- {message: "count the customers in Asia", specialist: data-analyst, tool: run_sql, text: "3"}
- {message: "what are our three worst-selling products?", specialist: data-analyst, tool: run_sql}
- {message: "describe the schema", specialist: data-analyst}
- {message: "how many orders are waiting to ship?", specialist: data-analyst, tool: run_sql}

- {message: "how do I get back to yesterday's conversation?", specialist: knowledge}
- {message: "can I point the assistant at a folder of PDFs?", specialist: knowledge}
- {message: "how do I make it use Azure OpenAI?", specialist: knowledge}
- {message: "what does the guide say about approvals?", specialist: knowledge, tool: file_search}
- {message: "how are new specialists added?", specialist: knowledge}

- {message: "good morning", specialist: none, tool: none}
- {message: "who won the cup final?", specialist: none, tool: none}
- {message: "give me a recipe for lentil soup", specialist: none, tool: none}

- dialogue:
    - {message: "I need to claim for a hotel", specialist: expenses}
    - {message: "it was $180", specialist: expenses}
    - {message: "also, my laptop won't charge", specialist: helpdesk}
- dialogue:
    - "what was revenue last quarter?"
    - "and the one before?"
  specialist: data-analyst
