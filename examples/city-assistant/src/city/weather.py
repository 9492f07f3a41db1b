"""Says what weather is usual. It has no live forecast."""

from datetime import date, datetime

from agent_core import AgentConfig, ToolCall

from .catalogue import City, table

CLIMATE = {(row["city"], int(row["month"])): row for row in table("climate")}


def usual_weather(call: ToolCall, city: City = "Rome", day: date | None = None) -> str:
    """Give the usual weather around a day, by default today: "will it rain tomorrow?", "is Florence hot?"."""
    day = day or call.asked_at.date()
    usual = CLIMATE[city, day.month]
    return (
        f"{city} in {day:%B} is usually {usual['low']} to {usual['high']} °C, with rain on about "
        f"{usual['wet_days']} days of the month. These are rough seasonal figures, not a forecast."
    )


def today() -> str:
    return f"Today is {datetime.now().astimezone():%A, %Y-%m-%d}."


config = AgentConfig(
    name="weather",
    description="Says what weather to expect on a day, and what to wear.",
    instructions="You describe the usual weather in Rome and Florence. Always say that it is not a live forecast.",
    examples=[
        "what's the weather like in Rome?",
        "will it rain tomorrow?",
        "how hot is Florence in August?",
        "do I need an umbrella?",
        "what is the temperature today?",
        "should I pack a coat?",
        "the forecast for the weekend",
        "is it cold at night in January?",
        "will it be sunny on Friday?",
        "which month is the driest?",
        "what should I wear in April?",
        "is it warm enough for shorts?",
        "how is the climate in spring?",
        "any chance of storms next week?",
        "how many degrees will it be?",
        "does it snow in winter?",
    ],
    tools=[usual_weather],
    context=[today],
)
