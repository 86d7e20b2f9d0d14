"""What a strategy written in Python sees, and what it may return."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from reprlib import repr as short
from typing import NamedTuple

import numpy as np

from sim.base.errors import InputError
from sim.base.units import MAX_TOKENS
from sim.engine.drivers.rules import Rules
from sim.kernel import codes
from sim.kernel.records import ACTION, Array, Inputs, Memory, Record

_TEXT_KINDS = {
    int(codes.USER): "user",
    int(codes.RESPONSE): "text",
    int(codes.SUMMARY): "summary",
    int(codes.DEFINITIONS): "definitions",
}
_NO_ACTIONS = np.zeros(0, ACTION)


class Block(NamedTuple):
    """A piece of the history.

    Attributes:
        kind: `user`, `thinking`, `text`, `call`, `result`, `summary` or `definitions`.
        tokens: Its size.
        age: The number of steps since it was added.
        turn: The turn that it belongs to, from 0.
        tool: The tool's name, for a call or a result. It is None for those of an extra step.
    """

    kind: str
    tokens: int
    age: int
    turn: int
    tool: str | None
    unit: int  # shared by the blocks of a response and its results
    use: int = -1


@dataclass(frozen=True)
class Drop:
    """Remove a thinking block, or else the whole message that the block belongs to.

    A response is dropped with its tool results, since the API rejects one without the other.

    Args:
        block: One of the history's blocks.
    """

    block: Block


@dataclass(frozen=True)
class Shrink:
    """Replace a block with a shorter one.

    Args:
        block: One of the history's blocks, other than thinking.
        tokens: Its new size. The default is that of a placeholder.
    """

    block: Block
    tokens: int = codes.PLACEHOLDER_TOKENS


@dataclass(frozen=True)
class Summarise:
    """Compact the history in the client.

    Args:
        tokens: The size of the summary.
        keep: The newest messages that fit in this many tokens stay as they are.
    """

    tokens: int = 3000
    keep: int = 0


class History:
    """A session just before a request, after `clear_thinking`, `clear_tool_uses` and `fifo`."""

    def __init__(self, rules: Rules, inputs: Inputs, memory: Memory, state: Record) -> None:
        self._rules, self._inputs, self._memory, self._state = rules, inputs, memory, state

    @property
    def tokens(self) -> int:
        """The size of the whole prompt, the prefix included."""
        return int(self._state["prefix"] + self._state["history"] + self._state["passages"])

    @property
    def window(self) -> int:
        """The model's context window."""
        return int(self._inputs.models["window"][self._state["model"]])

    @property
    def step(self) -> int:
        """The number of the coming step, from 0."""
        return int(self._state["step"] - self._state["first_step"])

    @property
    def turn(self) -> int:
        """The number of the current turn, from 0."""
        return int(self._state["turn"])

    @property
    def new_turn(self) -> bool:
        """Whether the coming request is the first after a user's message."""
        return bool(self._state["opens_turn"])

    @property
    def cache_cold(self) -> bool:
        """Whether the cache has expired, so that an edit now would lose nothing from it."""
        return bool(self._state["requests"] and self._state["clock_s"] > self._state["cold_s"])

    @cached_property
    def blocks(self) -> list[Block]:
        """The blocks, oldest first. Listing them is slow, so check `tokens` first."""
        return [block for block in self._all_blocks() if block.tokens]

    def __iter__(self) -> Iterator[Block]:
        return iter(self.blocks)

    def _all_blocks(self) -> Iterator[Block]:
        state, tools = self._state, self._rules.tool_names[self._state["setup"]]
        first, now = int(state["first"]), int(state["step"])
        units = self._memory.units[first : state["end"]]
        own = units["text"] + units["extra"] + units["media"]
        base = int(units["first_use"].min())
        uses = self._memory.uses[base : state["uses_end"]]
        names = [tools[tool] for tool in uses["tool"].tolist()]
        calls, results = uses["call"].tolist(), (uses["result"] + uses["media"]).tolist()
        fields = ("kind", "step", "turn", "thinking", "first_use", "end_use")
        columns = (units[name].tolist() for name in fields)
        for unit, (size, kind, step, turn, thinking, first_use, end_use) in enumerate(
            zip(own.tolist(), *columns, strict=True), first
        ):
            if thinking:
                yield Block("thinking", thinking, now - step, turn, None, unit)
            if size:
                yield Block(_TEXT_KINDS[kind], size, now - step, turn, None, unit)
            for name, sizes in (("call", calls), ("result", results)):
                for use in range(first_use, end_use):
                    yield Block(
                        name, sizes[use - base], now - step, turn, names[use - base], unit, use
                    )


def _size(value: object, least: int, what: str) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= MAX_TOKENS:
        raise InputError(
            f"{what} takes a whole number of tokens, at least {least}; got {short(value)}."
        )
    return int(value)


def _encoded(actions: Iterable[object], history: History) -> Iterator[tuple[int, int, int, int]]:
    known: set[Block] = set()
    for action in actions:
        if isinstance(action, Summarise):
            tokens, keep = _size(action.tokens, 1, "Summarise"), _size(action.keep, 0, "keep")
            yield codes.SUMMARISE, 0, tokens, keep
            continue
        if not isinstance(action, Drop | Shrink):
            raise InputError(f"a strategy returns Drop, Shrink and Summarise, not {short(action)}.")
        block, known = action.block, known or set(history.blocks)
        if not isinstance(block, Block) or block not in known:  # the kernel checks no index
            raise InputError(f"{short(block)} is not a block of this step's history.")
        if isinstance(action, Drop):
            if block.kind != "thinking" and block.unit == history.blocks[-1].unit:
                raise InputError("a strategy cannot drop the newest message; shrink it instead.")
            drop = codes.DROP_THINKING if block.kind == "thinking" else codes.DROP_UNIT
            yield drop, block.unit, 0, 0
        elif block.kind == "thinking":
            raise InputError("the API rejects changed thinking; drop the block instead.")
        elif (tokens := _size(action.tokens, 1, "Shrink")) < block.tokens:
            if block.kind == "call":
                yield codes.SHRINK_CALL, block.use, tokens, 0
            elif block.kind == "result":
                yield codes.SHRINK_RESULT, block.use, tokens, 0
            else:
                yield codes.SHRINK_TEXT, block.unit, tokens, 0


def encode(history: History) -> Array:
    """Call the session's Python strategy, and turn the actions that it returns into records."""
    function = history._rules.functions[history._state["setup"]]
    actions = function(history) if function else None
    if not actions:
        return _NO_ACTIONS
    if not isinstance(actions, Iterable):
        actions = [actions]
    return np.array(list(_encoded(actions, history)), ACTION)
