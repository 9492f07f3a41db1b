from agent_core import AgentConfig

config = AgentConfig(name="helpdesk", description="VPN, laptops and IT tickets.", instructions="You are helpdesk.")
