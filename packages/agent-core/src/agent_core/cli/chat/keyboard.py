"""The keyboard: line editing, and what is typed while a turn runs."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TextIO

from prompt_toolkit import PromptSession
from prompt_toolkit.input import create_input
from prompt_toolkit.input.typeahead import clear_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import create_output


def _add_line(event: KeyPressEvent) -> None:
    event.current_buffer.insert_text("\n")


class Keyboard:
    """Both prompts raise `KeyboardInterrupt` for Ctrl-C and `EOFError` for Ctrl-D."""

    def __init__(self, out: TextIO) -> None:
        self._input, self._output = create_input(), create_output(out)
        keys = KeyBindings()
        keys.add("escape", "enter")(_add_line)
        self._messages = PromptSession[str](input=self._input, output=self._output, key_bindings=keys)

    async def message(self) -> str:
        return (await self._messages.prompt_async([("bold", "> ")], prompt_continuation="  ")).strip()

    async def answer(self, question: str) -> str:
        """Ask a question that nothing typed before it can answer, and that has no history to recall."""
        with self._input.raw_mode():
            while self._input.read_keys():
                pass
            self._input.flush_keys()
        clear_typeahead(self._input)
        prompt = PromptSession[str](input=self._input, output=self._output)
        return (await prompt.prompt_async([("bold ansiyellow", question)])).strip()

    async def during(self, work: Coroutine[Any, Any, object]) -> None:
        """Do the work unless Ctrl-C cancels it. Other keys wait, unechoed, for the next message."""
        task = asyncio.create_task(work)

        def read() -> None:
            for press in self._input.read_keys():
                if press.key == Keys.ControlC:
                    clear_typeahead(self._input)
                    task.cancel()
                else:
                    store_typeahead(self._input, [press])
            if self._input.closed:
                task.cancel()

        self._output.enable_bracketed_paste()
        self._output.flush()
        try:
            with self._input.raw_mode(), self._input.attach(read):
                await asyncio.wait([task])
        finally:
            if task.cancel():
                await asyncio.wait([task])
            self._output.disable_bracketed_paste()
            self._output.flush()
        if not task.cancelled():
            task.result()
