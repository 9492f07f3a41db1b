"""Filters places to stay by rule, then has a model score what is left."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, PositiveInt, TypeAdapter

from agent_core import AgentConfig, Model, variable

from .catalogue import City, Row, search, table
from .places import Place, locate

STAYS = table("stays")
AT_ONCE = TypeAdapter[int](PositiveInt).validate_python(variable("SCORES_AT_ONCE", "3"))
PASS_MARK = 6
SCORING = "Score how well this place to stay suits the guest's request, from 1 (badly) to 10 (perfectly)."

Amenity = Literal["parking", "wifi", "breakfast", "pool", "air conditioning", "pets"]


class Score(BaseModel):
    score: int = Field(ge=1, le=10)


async def find_stays(
    details: Annotated[str, "All that the guest wants, in their words"],
    model: Model,
    landmark: Annotated[str | None, "A landmark to stay near"] = None,
    city: City | None = None,
    kind: Literal["hotel", "b&b", "hostel", "apartment"] | None = None,
    amenities: list[Amenity] | None = None,
    max_price: Annotated[float | None, Field(ge=0, description="Euros a night")] = None,
    min_rating: Annotated[float | None, Field(ge=0, le=5, description="Guests' rating, out of 5")] = None,
    max_km: Annotated[float, Field(gt=0, le=20, description="Kilometres from the landmark")] = 1.5,
) -> str:
    """Find places to stay: "a hotel near the Pantheon with breakfast", "a cheap hostel in Florence"."""
    centre = await locate(landmark) if landmark else None
    found = [
        _describe(stay, centre)
        for stay in search(STAYS, "", city=city, kind=kind)
        if set(amenities or ()) <= set(stay["amenities"].split("|"))
        and (max_price is None or float(stay["price"]) <= max_price)
        and float(stay["rating"]) >= (min_rating or 0)
        and (centre is None or centre.km_to(Place.model_validate(stay)) <= max_km)
    ]
    filters = [
        *(city, kind, *(amenities or ())),
        centre and f"within {max_km:g} km of {centre.name}",
        max_price is not None and f"up to €{max_price:g}",
        min_rating and f"rated {min_rating:g} or more",
    ]
    used = f"Filters: {', '.join(str(each) for each in filters if each) or 'none'}.\n\n"
    if not found:
        return f"{used}No place to stay passes them."
    questions = [f"Request: {details}\nPlace: {stay}" for stay in found]
    scores = await model.ask_each(Score, SCORING, questions, at_once=AT_ONCE)
    ranked = sorted(zip(scores, found, strict=True), key=lambda pair: -pair[0].score)
    kept = [f"- {stay} Score: {judged.score}/10." for judged, stay in ranked if judged.score > PASS_MARK]
    return used + ("\n".join(kept) or f"Of the {len(found)} that passed, none scored above {PASS_MARK} out of 10.")


def _describe(stay: Row, centre: Place | None) -> str:
    distance = f", {centre.km_to(Place.model_validate(stay)):.1f} km from {centre.name}" if centre else ""
    return (
        f"{stay['name']} ({stay['kind']}, {stay['city']}{distance}): €{stay['price']} a night, "
        f"rated {stay['rating']}/5, with {stay['amenities'].replace('|', ', ')}. {stay['about']}"
    )


config = AgentConfig(
    name="accommodation",
    description="Finds hotels, B&Bs, hostels and apartments by place, price, rating and amenities.",
    instructions=(
        "You find places to stay in Rome and Florence. Search with only the filters that the guest gave, and "
        "recommend only what the search returns. If nothing fits, offer to loosen a filter. You cannot book."
    ),
    examples=[
        "find me a hotel close to the Vatican",
        "where can I stay in Florence?",
        "a cheap hostel by the station",
        "I need a room with parking for two nights",
        "bed and breakfast under 100 euros a night",
        "an apartment in Trastevere that allows dogs",
        "best rated hotels in Rome",
        "a luxury hotel with a pool",
        "somewhere to sleep within a kilometre of the Pantheon",
        "accommodation with wifi and air conditioning",
        "a quiet B&B near the Uffizi",
        "which hotels include breakfast?",
        "budget lodging for a backpacker",
        "a family hotel with a garage for our car",
        "places to stay rated above 4.5",
        "how much is a double room near the Roman Forum?",
    ],
    tools=[find_stays],
)
