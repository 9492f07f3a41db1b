"""A model that searches as a good one would for the headline request, and repeats what its tools return."""

import json

from agent_core.testing.script import Answer, Call

HOTEL = "A hotel near the Colosseum with parking under 80 euros"
SEARCH = {"details": HOTEL, "landmark": "the Colosseum", "kind": "hotel", "amenities": ["parking"], "max_price": 80}
SCORES = {"Tre Cipressi": 9, "Lanterna Oppia": 7, "Binario Nove": 6}
PLANS = {
    "hotel": ("accommodation", Call("find_stays", SEARCH)),
    "pizza": ("restaurants", Call("find_restaurants", {"category": "pizza", "keyword": "gluten-free"})),
    "where is": ("activities", Call("geocode", {"landmark": "Pantheon"})),
    "august": ("weather", Call("usual_weather", {"city": "Florence", "day": "2027-08-10"})),
}


def is_scoring(request):
    return request.instructions.startswith("Score how well")


def respond(request):
    last = request.messages[-1]
    if is_scoring(request):
        return json.dumps({"score": next((score for name, score in SCORES.items() if name in last.text), 8)})
    if not request.tools:
        return "The visitor is planning a trip."
    said = next(item.text for item in reversed(request.messages) if item.role == "user")
    if last.role == "tool":
        start = max(index for index, item in enumerate(request.messages) if item.calls)
        return "\n\n".join(item.text for item in request.messages[start + 1 :])
    if said.startswith("{"):
        return Answer(calls=[Call("find_stays", said)])
    plans = [plan for word, plan in PLANS.items() if word in said.lower()]
    if "ask_specialist" in request.tools:
        return Answer(calls=[Call("ask_specialist", {"name": name, "request": "Do your part."}) for name, _ in plans])
    if calls := [call for _, call in plans if call.name in request.tools]:
        return Answer(calls=calls)
    if plans and "load_skill" in request.tools:
        return Answer(calls=[Call("load_skill", {"skill_name": plans[0][0]})])
    return "Hello."
