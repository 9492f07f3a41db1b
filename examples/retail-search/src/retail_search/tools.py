"""Searching, and what is remembered about a shopper."""

from typing import Annotated, Any

from pydantic import Field

from agent_core import Memory, ToolError, tool

from .products import Brand, best_matches

PREFERENCES, SEARCHES = "preferences", "searches"
SHOWN = 6
SEARCHES_KEPT = 100

Euros = Annotated[float, Field(gt=0, description="In euros.")]


async def search_products(query: str, memory: Memory, max_price: Euros | None = None) -> str:
    """Search the catalogue by keywords, name or code: "show me rain jackets", "do you have a tent under 200?".

    It lists only the closest matches, so fewer words find more. Without `max_price` the shopper's saved budget applies.
    """
    preferences = await memory.get(PREFERENCES, {})
    limit = max_price or preferences.get("budget")
    ranked = sorted(best_matches(query), key=lambda p: (p.brand == preferences.get("brand"), p.rating), reverse=True)
    within = [product for product in ranked if not limit or product.price <= limit]
    lines = [str(product) for product in within[:SHOWN]] or ["Nothing matches."]
    if dearer := len(ranked) - len(within):
        lines.append(f"Left out for costing over {limit:g} euros: {dearer}.")
    result = "\n".join(lines)
    await memory.update(SEARCHES, lambda kept: [*kept, {"query": query, "result": result}][-SEARCHES_KEPT:], [])
    return result


async def earlier_searches(memory: Memory) -> str:
    """Recall the shopper's latest searches, from any conversation: "what did I look at last time?"."""
    latest = (await memory.get(SEARCHES, []))[-3:]
    return "\n\n".join(f"Searched for {each['query']}:\n{each['result']}" for each in latest) or "No searches yet."


async def remember_preferences(
    memory: Memory,
    budget: Euros | None = None,
    brand: Brand | None = None,
    note: Annotated[str, Field(max_length=200, description="Sizes or needs. Replaces the last note.")] | None = None,
) -> str:
    """Save the shopper's lasting preferences: "remember that my budget is 150", "my favourite brand is Norrvik"."""
    given = {name: value for name, value in {"budget": budget, "brand": brand, "note": note}.items() if value}
    if not given:
        raise ToolError("Give a budget, a brand or a note to remember.")
    return f"Saved. {_describe(await memory.update(PREFERENCES, lambda old: old | given, {}))}"


@tool(approval_mode="always_require")
async def forget_me(memory: Memory) -> str:
    """Erase the shopper's preferences and searches: "forget everything about me", "clear my preferences"."""
    for key in (PREFERENCES, SEARCHES):
        await memory.delete(key)
    return "Your preferences and searches are erased."


async def shopper(memory: Memory) -> str:
    return _describe(await memory.get(PREFERENCES, {}))


def _describe(preferences: dict[str, Any]) -> str:
    wording = {"budget": "up to {:g} euros an item", "brand": "likes {}", "note": "note {!r}"}
    known = [text.format(preferences[name]) for name, text in wording.items() if name in preferences]
    return f"Preferences: {'; '.join(known) or 'none'}."
