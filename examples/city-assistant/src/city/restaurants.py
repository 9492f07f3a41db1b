"""Finds places to eat, by category and keyword."""

from typing import Annotated, Literal

from agent_core import AgentConfig

from .catalogue import City, search, table

RESTAURANTS = table("restaurants")


def find_restaurants(
    category: Literal["traditional", "pizza", "vegetarian", "seafood", "dessert"] | None = None,
    keyword: Annotated[str, "One dish, diet or district"] = "",
    city: City | None = None,
) -> str:
    """Find places to eat: "pizza in Rome", "where can I get carbonara?"."""
    lines = [
        f"- {row['name']} ({row['category']}; {row['area']}, {row['city']}): about €{row['price']} each. {row['about']}"
        for row in search(RESTAURANTS, keyword, category=category, city=city)
    ]
    return "\n".join(lines) or "No restaurant matches that."


config = AgentConfig(
    name="restaurants",
    description="Finds restaurants by category, dish, diet or district.",
    instructions=(
        "You find places to eat in Rome and Florence. Recommend only what the search returns. "
        "If a keyword finds nothing, search again without it. You cannot reserve a table."
    ),
    examples=[
        "where should we have dinner tonight?",
        "a good pizzeria in Rome",
        "vegetarian restaurants in Florence",
        "where can I eat carbonara?",
        "a cheap lunch near the Vatican",
        "the best gelato in town",
        "a romantic seafood restaurant",
        "I'm vegan, where can I eat?",
        "a traditional trattoria in Trastevere",
        "gluten-free food",
        "I'm hungry, what is open late?",
        "somewhere for a Florentine steak",
        "a restaurant with a terrace",
        "where do locals go for pasta?",
        "a place for dessert",
        "recommend a meal under 20 euros",
    ],
    tools=[find_restaurants],
)
