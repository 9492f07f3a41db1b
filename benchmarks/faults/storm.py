"""The clients, the model, and what goes wrong around them."""

import asyncio
import itertools
import random
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import aiohttp

from agent_core.testing.script import Answer, Call, Fail
from agent_core.testing.server import ModelServer
from tests.cast.packages import install
from tests.doors.servers import KEYS, ServerProcess, headers
from tests.stores.cosmos import ANY_KEY, running_cosmos

from .checker import MARK, Seen, violations
from .payer import LEDGER

CLIENTS_EACH = 4
MESSAGES = 12
TRIES = 400
FINAL = ("already_decided", "approval_closed", "outcome_unknown")


class Storm:
    """The seed fixes each client's messages and choices. Which of them meets which fault depends on timing too."""

    def __init__(self, *, turns: int, kills: int, seed: int) -> None:
        self.counts = Counter()
        self.conversations: list[Seen] = []
        self._turns, self._kills, self._seed = turns, kills, seed
        self._chance = random.Random(seed)
        self._over = False

    def run(self, folder: Path, store: str, bug: str = "") -> list[str]:
        with ExitStack() as stack:
            variables = {"AGENTCORE_AGENTS": "payer", "AGENTCORE_DOORS": "web", "PLANTED_BUG": bug}
            if store == "cosmos":
                front = stack.enter_context(running_cosmos())
                front.fault, front.lagging = self._store_fault, True
                variables |= {"AGENTCORE_STORE": front.url, "AGENTCORE_STORE_KEY": ANY_KEY}
            model = stack.enter_context(ModelServer(self._respond))
            install(folder / "site", "payer", module="benchmarks.faults.payer")
            self._servers = [stack.enter_context(ServerProcess(folder, model, **variables)) for _ in range(2)]
            asyncio.run(self._blow())
        ledger = folder / LEDGER
        lines = ledger.read_text().splitlines() if ledger.exists() else []
        self.counts["payments"] = len(lines)
        return violations(self.conversations, lines)

    def _respond(self, request):
        if self._chance.random() < 0.08:
            self.counts["model 429s"] += 1
            return Fail(429)
        said = [item.text for item in request.messages if item.role == "user"]
        if "handoff_to_payer" in request.tools:
            return Answer(calls=[Call("handoff_to_payer")])
        if said[-1].startswith("pay") and not any(item.role == "tool" for item in request.messages[-1:]):
            return Answer(calls=[Call("pay", {"message": MARK.findall(said[-1])[0], "crash": "crash" in said[-1]})])
        if request.messages[-1].role == "tool":
            return f"Result: {request.messages[-1].text}"
        return Answer(" ".join(MARK.findall(" ".join(said))), delay=0.02)

    def _store_fault(self, kind, body):
        fault = self._chance.choices([None, 429, "lose", "lose-500"], [94, 3, 2, 1])[0]
        if fault:
            self.counts["store 429s" if fault == 429 else "store replies lost"] += 1
        return fault

    async def _blow(self) -> None:
        async with aiohttp.ClientSession() as self._http:
            keepers = [asyncio.create_task(self._keep_up(server)) for server in self._servers]
            await asyncio.gather(*(self._client(user, n) for user in KEYS for n in range(CLIENTS_EACH)))
            self._over = True
            await asyncio.gather(*keepers)

    def _kill_is_due(self, behind: int = 0) -> bool:
        return self.counts["kills"] + behind < self._kills * min(1, (self.counts["turns"] + 10) / self._turns)

    async def _keep_up(self, server: ServerProcess) -> None:
        """Kill this server when one is due, unless the other is down, and restart it however it died."""
        while not self._over:
            await asyncio.sleep(self._chance.uniform(0.02, 0.2))
            crashed = server.process.poll() is not None
            if crashed or (self._kill_is_due() and all(each.process.poll() is None for each in self._servers)):
                self.counts["kills"] += 1
                self.counts["kills inside the tool"] += crashed
                server.process.kill()
                await asyncio.to_thread(server.restart)

    async def _client(self, user: str, number: int) -> None:
        chance = random.Random(f"{self._seed} {user} {number}")
        # Both users use the same conversation ids.
        for conversation in itertools.count(number, CLIENTS_EACH):
            if self.counts["turns"] >= self._turns and not self._kill_is_due():
                return
            self.conversations.append(seen := Seen(user))
            for index in range(MESSAGES):
                # The last message pays nothing, so that its answer lists the whole conversation.
                weights = [78, 21, 1] if index < MESSAGES - 1 else [1, 0, 0]
                verb = chance.choices(["note", "pay", "pay and crash"], weights)[0]
                await self._message(seen, chance, str(conversation), verb, f"{user}-{conversation}-{index}")

    async def _message(self, seen: Seen, chance: random.Random, conversation: str, verb: str, mark: str) -> None:
        # Slow down when the kills fall behind, so that they are spread over the run.
        while self._kill_is_due(behind=2):
            await asyncio.sleep(0.1)
        seen.sent.append(mark)
        body = {"conversation": conversation, "text": f"{verb} {mark}", "request_id": mark.partition("-")[2]}
        first, how = chance.randrange(2), chance.choices(["once", "lost", "both"], [84, 8, 8])[0]
        replies = await asyncio.gather(*(self._send(seen.user, body, first + n) for n in range(1 + (how == "both"))))
        if how == "lost":
            replies.append(await self._send(seen.user, body, first + 1))
        self.counts["resent requests"] += how != "once"
        self.counts["turns"] += 1
        seen.replies[mark] = replies
        for approval in replies[0]["pending"]:
            verdicts = [True, True] if "crash" in verb else [chance.random() < 0.8 for _ in range(2)]
            seen.approved |= {mark} if any(verdicts) else set()
            races = [self._send(seen.user, {"decisions": {approval: yes}}, n) for n, yes in enumerate(verdicts)]
            self.counts["raced approvals"] += 1
            if any(reply.get("text") == "Result: paid" for reply in await asyncio.gather(*races)):
                seen.confirmed.add(mark)

    async def _send(self, user: str, body: dict, first: int) -> dict:
        """Send until there is a final answer, going from one server to the other."""
        for attempt in range(first, TRIES):
            url = f"{self._servers[attempt % 2].url}/api/turns"
            try:
                async with self._http.post(url, json=body, headers=headers(user)) as response:
                    reply = await response.json()
            except aiohttp.ClientError:
                code = "no connection"
            else:
                if response.ok or (code := reply["error"]["code"]) in FINAL:
                    return reply
            self.counts[f"retries after {code}"] += 1
            await asyncio.sleep(min(0.02 * attempt, 0.3))
        raise AssertionError(f"No answer to {body} in {TRIES} tries; the last gave {code}.")
