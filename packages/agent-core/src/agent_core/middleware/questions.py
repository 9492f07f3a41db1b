"""Puts a tool's own question to the model, under the turn's policy and on its account."""

from dataclasses import replace
from typing import Any

from agent_framework import Agent
from pydantic import BaseModel

from ..errors import AgentCoreError, ToolError
from ..models.failures import explain
from ..scope import current_run
from .model_calls import ModelStream
from .policy import Policy
from .structured import RetryInvalidOutput, response_format, validated


async def ask_model(
    client: Any, policy: Policy, output: type[BaseModel], instructions: str, text: str, model: str
) -> str:
    """Return JSON that fits `output`."""
    run = current_run.get()
    options: Any = {
        "model": run.scope.settings.deployment(model),
        "response_format": response_format(output),
        "store": False,
    }
    middleware = [RetryInvalidOutput(output), *policy.middleware, ModelStream()]
    agent = Agent(client, instructions, name=run.config.name, default_options=options, middleware=middleware)
    token = current_run.set(replace(run, earlier=[], holds_text=True))
    try:
        answer = (await agent.run(text)).text
        validated(output, answer)
    except Exception as error:
        if failure := error if isinstance(error, AgentCoreError) else explain(error):
            raise ToolError(str(failure)) from None
        raise
    finally:
        current_run.reset(token)
    return answer
