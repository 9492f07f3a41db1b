"""The workflow in Python."""

from agent_core import AgentConfig
from agent_core.workflows import AgentExecutorResponse, Agents, Case, Default, Workflow, WorkflowBuilder

from .agents import AGENTS, DESCRIPTION, EXAMPLES, Verdict


def is_fashion(judged: AgentExecutorResponse) -> bool:
    return Verdict.model_validate_json(judged.agent_response.text).topic == "fashion"


def build(agents: Agents) -> Workflow:
    branches = [Case(is_fashion, agents["stylist"]), Default(agents["generalist"])]
    return WorkflowBuilder(start_executor=agents["judge"]).add_switch_case_edge_group(agents["judge"], branches).build()


config = AgentConfig(name="adviser", description=DESCRIPTION, examples=EXAMPLES, workflow=build, agents=AGENTS)
