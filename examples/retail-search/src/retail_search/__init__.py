"""An outdoor shop's catalogue search."""

from agent_core import AgentConfig

from .tools import earlier_searches, forget_me, remember_preferences, search_products, shopper

config = AgentConfig(
    name="catalogue",
    description="Finds and compares an outdoor shop's jackets, footwear, backpacks, tents and sleeping bags.",
    instructions=(
        "You help the shoppers of an outdoor shop. Search before you name a product, and give its code and price "
        "as found. Say when something is sold out, or was left out for its price. Save a preference when the shopper "
        "states a lasting one. You cannot take orders or change prices."
    ),
    examples=[
        "show me waterproof jackets",
        "do you have a tent for two under 200 euros?",
        "is the Ridge 32 in stock?",
        "compare your winter sleeping bags",
        "remember that my budget is 150",
        "which boots did I look at last time?",
    ],
    tools=[search_products, earlier_searches, remember_preferences, forget_me],
    context=[shopper],
    model="auto",
    max_input_length=4_000,
)
