"""The sizes that a request's history shows, as keys of a workload."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from sim.models.profile import Profile
from sim.scenario.files.counting import count_on, estimates
from sim.scenario.files.request import Piece

_MOST_VALUES = 8  # a longer list is written as percentiles


def _distribution(values: Sequence[int]) -> Any:
    if len(set(values)) == 1:
        return values[0]
    if len(values) <= _MOST_VALUES:
        return {"values": sorted(values)}
    ranks = (0, 25, 50, 75, 90, 100)
    return {"percentiles": {rank: round(np.percentile(values, rank)) for rank in ranks}}


def _side(piece: Piece) -> str:
    return "model" if piece.kind in ("text", "call") else "client"


def seen_in(history: Sequence[Piece], model: Profile, defined: Sequence[str]) -> dict[str, Any]:
    """Return the workload's keys. Only the tools in `defined` keep their names."""

    def size(pieces: Sequence[Piece], *kinds: str) -> int:
        texts = [piece.text for piece in pieces if piece.kind in kinds]
        return count_on(model, estimates("\n".join(texts).strip()))

    seen: dict[str, list[int]] = defaultdict(list)
    tools: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    results: dict[str, list[Piece]] = defaultdict(list)
    for piece in history:
        if piece.kind == "result":
            results[piece.call_id].append(piece)
    steps, names = 0, set(defined)
    for side, run in groupby((p for p in history if p.kind != "uncounted"), _side):
        pieces = list(run)
        calls = [piece for piece in pieces if piece.kind == "call"]
        if side == "client":
            if not any(piece.kind == "result" for piece in pieces):
                seen["user_message"].append(max(size(pieces, "user", "system"), 1))
            continue
        steps += 1
        if calls:
            seen["text"].append(size(pieces, "text"))
            seen["parallel_calls"].append(len(calls))
        else:
            seen["answer"].append(max(size(pieces, "text"), 1))
            seen["steps"].append(steps)
            steps = 0
        for call in calls:
            tool = tools[call.tool if call.tool in names else "other"]
            tool["input"].append(max(size([call], "call"), 1))
            if answer := results.pop(call.call_id, None):
                tool["result"].append(max(size(answer, "result"), 1))
    if steps and "steps" in seen:  # the last turn is unfinished, so alone it would mislead
        seen["steps"].append(steps + 1)
    found = {key: _distribution(values) for key, values in seen.items()}
    called = {
        name: {"share": len(tool["input"])} | {key: _distribution(v) for key, v in tool.items()}
        for name, tool in tools.items()
    }
    return found | ({"tools": called} if called else {})
