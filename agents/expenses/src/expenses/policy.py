"""The company's rules: what each person may claim, and for how long."""

from typing import Literal

Category = Literal["travel", "meals", "equipment", "training", "supplies"]

YEARLY_DOLLARS: dict[Category, int] = {
    "travel": 5_000,
    "meals": 1_200,
    "equipment": 1_500,
    "training": 2_000,
    "supplies": 300,
}
MAX_AGE_DAYS = 365
