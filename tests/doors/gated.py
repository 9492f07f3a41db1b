import asyncio

from agent_core import tool
from tests.cast import billing


class Gated:
    """A specialist whose tool waits until the test lets it go."""

    def __init__(self, **options):
        self.entered = self.open = self.left = False

        async def lookup(invoice: int) -> str:
            """Look up an invoice."""
            self.entered = True
            try:
                while not self.open:
                    await asyncio.sleep(0.01)
            finally:
                self.left = True
            return "found"

        self.config = billing.config.model_copy(update={"tools": [tool(lookup, **options)]})
