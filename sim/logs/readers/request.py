"""What every log reader produces."""

import math
import re
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from msgspec import Struct, field


class Request(Struct, gc=False, array_like=True):
    """One billed request. No token is counted twice, except that `output` includes `thinking`."""

    input: int
    cache_read: int
    cache_write_5m: int
    cache_write_1h: int
    output: int
    thinking: int = 0
    model: str = ""
    start_s: float = math.nan
    key: str = ""  # the same in every copy of the request; empty if there is none
    new_turn: bool = False
    compacted: bool = False  # the first request after a compaction
    summarising: bool = False
    output_exact: bool = True
    tools: list[str] = field(default_factory=list)
    result_sizes: list[int] = field(default_factory=list)  # for each tool call, in any one unit
    billing: str = ""
    searches: int = 0
    messages: int = 0  # in the prompt, where the log has them

    @property
    def prompt(self) -> int:
        return sum(self.counts)

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.input, self.cache_read, self.cache_write_5m + self.cache_write_1h


class Chain(Struct, gc=False):
    """The requests of one conversation, in order."""

    session: str
    agent: str = ""  # names a sub-agent, or a set of side calls
    requests: list[Request] = field(default_factory=list)
    unique_keys: bool = True  # else a key identifies a request only within this session
    is_copy: bool = False  # a fork or an embedded copy; the original keeps any shared requests
    dated: bool = True  # else times count from some moment in the session
    unnamed: bool = False  # the log gives no session id, so `session` is the file's name

    @property
    def label(self) -> str:
        return "/".join(safe_name(part) for part in (self.session, self.agent) if part)


def safe_name(name: str) -> str:
    """Return an id or a tool's name unchanged, but hash anything that could be text or a path."""
    if re.fullmatch(r"\w[\w.:+-]{0,99}", name, re.ASCII):
        return name
    return "id-" + sha256(name.encode(errors="replace")).hexdigest()[:8]


def name_parts(name: str) -> set[str]:
    return set(re.split(r"[/:~]", name))


def epoch_s(moment: Any) -> float:
    """Convert ISO 8601 (UTC by default), or a number in any usual unit, to seconds since 1970."""
    try:
        if isinstance(moment, str) and not moment.isdigit():
            time = datetime.fromisoformat(moment)
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        number = float(moment)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    if number >= 1e11:  # milli-, micro- or nanoseconds
        number /= 1e3 if number < 1e14 else 1e6 if number < 1e17 else 1e9
    return number if 0 <= number < 1e10 else math.nan
