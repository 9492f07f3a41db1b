"""The specialist's role: answers from the documents in `knowledge/`."""

from agent_core import AgentConfig

config = AgentConfig(
    name="architect",
    description="Answers questions on software architecture from the engineering handbook.",
    instructions=(
        "You are a software architect. Search the handbook first, answer only from its passages, and cite them. "
        "If it does not cover the question, say so."
    ),
    examples=[
        "should these two services talk through a queue?",
        "how do we retry a failed call safely?",
        "which database suits this workload?",
        "can services share one schema?",
        "how long may we cache prices?",
        "where do we keep secrets?",
        "how do we survive the loss of a region?",
        "what is our recovery time objective?",
        "how should we version an API?",
        "when is it right to split a monolith?",
    ],
    file_search_enabled=True,
)
