"""Messages that should reach this specialist. They keep clear of IT problems, spending and sales figures."""

ABOUT_DOCUMENTS = [
    "what do the docs say about that?",
    "look it up in the knowledge base",
    "search the documentation for this term",
    "which section of the guide covers this?",
    "what does the handbook say about probation?",
    "according to the manual, what are the steps?",
    "summarise what our notes say on this topic",
    "where is that written down? cite the source",
    "what notice period does the contract give?",
    "what was decided in the meeting minutes?",
]

ABOUT_THE_WORKPLACE = [
    "how many days of annual leave do I get?",
    "what is our parental leave policy?",
    "what are the rules on sick days",
    "what is the procedure for onboarding a new colleague?",
    "who do I tell about a breach of the code of conduct?",
    "when are performance reviews held?",
    "what are the office's opening hours?",
    "explain the fire safety guidelines",
    "what requirements does the specification list?",
    "what does this acronym stand for in our glossary?",
]

ABOUT_THE_ASSISTANT = [
    "how do I use this assistant?",
    "how does agent-core work?",
    "how do I resume an earlier conversation?",
    "start a new chat, how?",
    "can I export or delete my chat history?",
    "where are my conversations stored?",
    "how do approvals work in this assistant?",
    "why does a tool wait for me to approve it?",
    "how does the assistant choose a specialist?",
    "which specialists are there?",
    "how do I write my own specialist agent?",
    "which language model are you running on?",
    "how do I switch to a Foundry or OpenAI model?",
    "how can I make you answer from my own documents?",
    "can the assistant read PDF and Word formats?",
    "how do I stop a reply that is being written?",
]
