"""What every log reader produces."""

import math
import re
from datetime import UTC, datetime
from hashlib import sha256
from operator import attrgetter
from typing import Any

from msgspec import Struct, field

SIDE_CALL, PING, TOTAL = "side_call", "keep_alive", "total"


class Request(Struct, gc=False, array_like=True):
    """One billed request. No token is counted twice, except that `output` includes `thinking`."""

    input: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0
    output: int = 0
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
    provider: str = ""  # who served it, where the log says so apart from the model's id
    searches: int = 0
    messages: int = 0  # in the prompt, where the log has them
    kind: str = ""  # SIDE_CALL, PING or TOTAL, where the log says that it is no step
    count: int = 1  # the requests that a TOTAL stands for; 0 if that is not known
    miss_cause: str = ""  # the API's own reason for a cache miss
    model_is_guess: bool = False  # the log names none, so this is the session's
    key_is_sure: bool = False  # no other request has this key, whatever its counts
    counts_cache: bool = True  # else the log does not say whether the cache was used
    stated_usd: float = 0.0  # the cost that the log gives
    # These two are for `counts.settle`, which runs after every reader.
    stated_tokens: int = 0  # the total that the log gives
    input_has_cache: bool = False  # `input` still includes the cached tokens

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h

    @property
    def cached(self) -> int:
        return self.cache_read + self.cache_write_5m + self.cache_write_1h

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.input, self.cache_read, self.cache_write_5m + self.cache_write_1h


class Total(Struct, gc=False):
    """What a log says that a session has used so far."""

    by_model: list[Request]
    latest: Request | None = None  # a part that no earlier total of the session can include
    is_last: bool = True  # the session's log has no request after it
    is_complete: bool = False  # it counts every request, sub-agents' and side calls included
    has_summaries: bool = True  # it counts summarising requests
    has_parent: bool = True  # in a fork, it counts what the parent had used by then
    origin: str = ""  # an id that a session shares with its forks, whose totals include its own

    @property
    def prompt(self) -> int:
        return sum(part.prompt for part in self.by_model)


class Chain(Struct, gc=False):
    """The requests of one conversation, in order."""

    session: str
    agent: str = ""  # names a sub-agent, or a set of side calls
    requests: list[Request] = field(default_factory=list)
    unique_keys: bool = True  # else a key identifies a request only within this session
    is_copy: bool = False  # a fork or an embedded copy; the original keeps any shared requests
    forked_from: str = ""
    dated: bool = True  # else times count from some moment in the session
    unnamed: bool = False  # the log gives no session id, so `session` is the file's name
    # Where a log may mix conversations, or split one over files: the chains to sort out together.
    pool: str = ""
    id_may_be_made_up: bool = False  # so it means nothing unless several requests have it
    client: str = ""  # the id of the program that wrote the log
    format: str = ""  # one session can be logged in several formats, each with keys of its own
    file: str = ""  # its file's name, without the ending
    project: str = ""
    person: str = ""
    totals: list[Total] = field(default_factory=list)
    named_agents: list[str] = field(default_factory=list)  # the sub-agents that it says it started
    is_checked: bool = False  # a total of the log's own covers all that it cost

    @property
    def label(self) -> str:
        return "/".join(safe_name(part) for part in (self.session, self.agent) if part)


class Chains(dict[tuple[str, str, str, str], Chain]):
    """The chains of a log that holds many people's requests, each made when first asked for."""

    def __init__(self, name: str, pool: str) -> None:
        """`name` is for the requests that have no session id."""
        self.name, self.pool = name, pool

    def of(self, session: str, person: str = "", project: str = "", agent: str = "") -> Chain:
        """Return a chain. A session keeps its first project, and may name its person only once."""
        key = (session, agent, "", "") if session else ("", agent, person, project)
        chain = self.get(key)
        if chain and person and chain.person not in ("", person):  # two people use the same id
            key = session, agent, person, ""
            chain = self.get(key)
        if chain is None:
            chain = self[key] = Chain(session or self.name, agent, unnamed=not session)
            chain.pool, chain.project = self.pool, project
        chain.person = chain.person or person
        return chain


class OpenCalls:
    """The tool calls that await their result, by id, each with its request and its place there."""

    def __init__(self) -> None:
        self._calls: dict[str | None, tuple[Request, int]] = {}

    def add(self, call_id: str | None, request: Request, tool: str) -> None:
        self._calls[call_id] = request, len(request.tools)
        request.tools.append(tool)
        request.result_sizes.append(0)

    def answer(self, call_id: str | None, size: int) -> None:
        if call := self._calls.pop(call_id, None):
            request, place = call
            request.result_sizes[place] = size


def in_order(chain: Chain) -> Chain:
    """Sort a chain whose log marks no turns. A turn starts after a response with no tool call."""
    if all(request.start_s >= 0 for request in chain.requests):
        chain.requests.sort(key=attrgetter("start_s"))
    opens_turn = True
    for request in chain.requests:
        if not request.kind:
            request.new_turn = opens_turn
            opens_turn = not request.tools and not request.summarising
    return chain


def safe_name(name: str) -> str:
    """Return an id or a tool's name unchanged, but hash anything that could be text or a path."""
    if re.fullmatch(r"\w[\w.:+-]{0,99}", name, re.ASCII):
        return name
    return "id-" + sha256(name.encode(errors="replace")).hexdigest()[:8]


def folder_name(path: str | None) -> str:
    """Return the last part of a path from any system, as the name of a project."""
    return re.split(r"[/\\]", (path or "").rstrip("/\\"))[-1]


def is_id(name: str) -> bool:
    """Say whether a file's or folder's name is a random id, and so cannot be private."""
    return re.fullmatch(r"a?[0-9a-f-]{7,}", name) is not None


def name_parts(name: str) -> set[str]:
    return set(re.split(r"[/:~]", name))


Moment = float | str | None


def epoch_s(moment: Any) -> float:
    """Convert ISO 8601 (UTC by default), or a number in any usual unit, to seconds since 1970."""
    try:
        if isinstance(moment, str) and "-" in moment:
            time = datetime.fromisoformat(moment)
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        number = float(moment)
    except (TypeError, ValueError, OverflowError):
        return math.nan
    if number >= 1e17:  # nanoseconds
        number /= 1e9
    elif number >= 1e14:
        number /= 1e6
    elif number >= 1e11:
        number /= 1e3
    return number if 0 <= number < 1e10 else math.nan
