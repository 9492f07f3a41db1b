"""What the model is told about the database, and its one tool."""

import asyncio
from datetime import datetime
from typing import Annotated

from agent_core import ToolError

from .database import LIMITS, chosen_file, query, schema
from .reader import Result

MAX_PADDING = 24
# A small model seldom joins tables unless it has seen that done.
SAMPLE_QUERIES = """
-- Who is our best customer?
SELECT c.name, SUM(o.revenue) AS total FROM orders o JOIN customers c ON c.id = o.customer_id
GROUP BY c.name ORDER BY total DESC LIMIT 1;
-- How many units did each category sell?
SELECT p.category, SUM(o.quantity) AS units FROM orders o JOIN products p ON p.id = o.product_id GROUP BY p.category;
-- How many orders has Cobalt Studio placed?
SELECT COUNT(*) FROM orders o JOIN customers c ON c.id = o.customer_id WHERE c.name = 'Cobalt Studio';
-- What was the revenue in May?
SELECT SUM(revenue) FROM orders WHERE order_date LIKE '2026-05%';"""


async def describe_database() -> str:
    try:
        path = chosen_file()
        tables = await asyncio.to_thread(schema, path)
    except ToolError as error:
        return f"The database cannot be read. Tell the user: {error}"
    source = "The database" if path else "The database, a made-up sample for January to June 2026"
    examples = "" if path else SAMPLE_QUERIES
    return f"{source}:\n{tables}\nToday is {datetime.now().astimezone():%Y-%m-%d}.{examples}"


def run_sql(sql: Annotated[str, "One SQLite SELECT statement"]) -> str:
    """Answer a question about the data by running a read-only SQL query."""
    result = query(chosen_file(), sql, LIMITS)
    text = _table(result) if result["rows"] else "No rows match."
    if result["cuts"]:
        text += f"\nThe result was cut: {'; '.join(result['cuts'])}. Narrow the query to see the rest."
    return text


def _table(result: Result) -> str:
    # A line break or a bar inside a value must not look like another row or column.
    escapes = str.maketrans({"\n": "↵", "\r": "↵", "\t": " ", "|": "¦"})
    rows = [[cell.translate(escapes) for cell in row] for row in (result["columns"], *result["rows"])]
    widths = [min(MAX_PADDING, max(map(len, column))) for column in zip(*rows, strict=True)]
    aligned = "\n".join(" | ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return aligned if len(aligned) <= LIMITS["characters"] else "\n".join(" | ".join(row) for row in rows)
