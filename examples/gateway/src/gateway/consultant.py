"""The gateway's link to the specialist. No question or key is sent until the specialist's card has passed."""

from agent_core import AgentConfig, RemoteAgent

config = AgentConfig(
    name="consultant",
    description="Passes a question to the remote architect.",
    remote=RemoteAgent(name="architect", url="${SPECIALIST_URL}", api_key="${SPECIALIST_KEY}", skill="architect"),
    max_input_length=8_000,
)
