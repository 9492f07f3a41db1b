"""Finds things to do, and says where landmarks are."""

from typing import Annotated, Literal

from agent_core import AgentConfig

from .catalogue import City, search, table
from .places import GEOCODER

ACTIVITIES = table("activities")


def find_activities(
    category: Literal["tour", "museum", "outdoors", "class"] | None = None,
    keyword: Annotated[str, "One interest or sight, such as indoor, children or Colosseum"] = "",
    city: City | None = None,
) -> str:
    """Find things to do: "what can we do in Rome?", "a museum for children"."""
    lines = [
        f"- {row['name']} ({row['category']}, {row['city']}): €{row['price']}, {row['hours']} h. {row['about']}"
        for row in search(ACTIVITIES, keyword, category=category, city=city)
    ]
    return "\n".join(lines) or "No activity matches that."


config = AgentConfig(
    name="activities",
    description="Suggests tours, museums, classes and outings, and says where landmarks are.",
    instructions=(
        "You suggest things to do in Rome and Florence. Recommend only what the search returns. "
        "If a keyword finds nothing, search again without it. You cannot sell tickets."
    ),
    examples=[
        "what is there to do in Rome?",
        "a guided tour of the Colosseum",
        "museums worth visiting in Florence",
        "things to do with children",
        "a cooking class",
        "an evening walking tour",
        "can we go cycling somewhere?",
        "indoor activities for the afternoon",
        "what sights should I see?",
        "where is the Trevi Fountain?",
        "plan a day of sightseeing",
        "I love Renaissance art, what should I visit?",
        "an outdoor excursion",
        "how long does the Forum tour take?",
        "something fun for this weekend",
        "give me the coordinates of the Pantheon",
    ],
    tools=[find_activities, GEOCODER],
)
