"""The catalogue, and a keyword search of it."""

import csv
import re
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel

Brand = Literal["Fellmark", "Kestrel Bay", "Norrvik", "Tarnwood"]

_FILLER = {"a", "and", "for", "i", "in", "it", "on", "or", "that", "the", "to", "when", "with"}


class Product(BaseModel, frozen=True):
    sku: str
    name: str
    brand: Brand
    category: str
    price: int
    grams: int
    rating: float
    stock: int
    features: str

    def __str__(self) -> str:
        stock = f"{self.stock} in stock" if self.stock else "sold out"
        facts = f"{self.price} euros, {self.grams} g, rated {self.rating}, {stock}"
        return f"{self.sku} {self.brand} {self.name}: {self.features}; {facts}."


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W\d]{2,}|[^\W\d]\d+", text.lower())} - _FILLER


_ROWS = csv.DictReader((files("retail_search") / "products.csv").read_text("utf-8").splitlines())
PRODUCTS = [Product.model_validate(row) for row in _ROWS]
_WORDS = {p: _words(f"{p.sku} {p.name} {p.brand} {p.category} {p.features}") for p in PRODUCTS}
_CATEGORIES = {p: _words(p.category) for p in PRODUCTS}


def best_matches(query: str) -> list[Product]:
    """List the products that share the most words with the query. A query that names categories keeps to them."""
    wanted = _words(query)
    named = [product for product in PRODUCTS if wanted & _CATEGORIES[product]]
    shared = {product: len(wanted & _WORDS[product]) for product in named or PRODUCTS}
    most = max(1, *shared.values())
    return [product for product, count in shared.items() if count == most]
