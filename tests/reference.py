"""The rules of docs/model.md over plain lists, rescanning everything at every step.

It shares no code with the package: it is the kernel's oracle, and the benchmark's baseline. It
takes a written scenario in plain numbers, and returns a row for each call and the outcome.
"""

from dataclasses import dataclass
from itertools import count, groupby
from math import ceil, inf

MILLION = 1_000_000


@dataclass(eq=False)
class Block:
    kind: str
    size: int
    unit: int
    turn: int
    step: int
    tool: str | None = None
    full: int = 0  # before any clearing
    original: int = 0  # what is still there word for word
    images: int = 0
    call: "Block | None" = None
    cleared: bool = False
    sent: int = 0
    loads: tuple = ()


class Refused(Exception):
    pass


def as_list(value):
    return value if isinstance(value, list) else [] if value is None else [value]


class Session:
    def __init__(self, model, workload, strategy):
        self.model, self.workload, self.strategy = model, workload, strategy
        self.rules = {"short": 300, "long": 3600, "lookback_blocks": 19} | model.get(
            "cache_rules", {}
        )
        cache = strategy.get("cache", "5m")
        self.cache = cache if isinstance(cache, dict) else {"prefix": cache, "history": cache}
        self.max_tokens = workload.get("max_tokens", model["max_output"])
        self.search = strategy.get("tool_search")
        tools = workload.get("tool_definitions", {"count": 0, "each": 1})
        self.each, self.deferred = tools["each"], 0
        self.prefix = workload.get("system_prompt", 0) + tools["count"] * tools["each"]
        if self.search is not None:
            self.deferred = max(tools["count"] - len(self.search["always_loaded"]), 0) * self.each
            self.prefix += 200 - self.deferred
        width, height = workload.get("image_size", (1000, 1000))
        self.image = ceil(width / 28) * ceil(height / 28)
        self.history, self.entries, self.rows, self.retained = [], [], [], []
        self.units = count()
        self.prefix_expires = self.last_start = self.last_cached = -inf
        self.clock = self.passages = self.spent = self.unedited = self.calls = 0
        self.owed_tokens = self.owed_steps = 0
        self.turn = -1
        self.pinned = self.last_request = None

    def prompt(self):
        return self.prefix + self.passages + sum(block.size for block in self.history)

    def lifetime(self, breakpoint):
        return {"off": 0, "5m": self.rules["short"], "1h": self.rules["long"]}[
            self.cache[breakpoint]
        ]

    def add(self, kind, size, unit, original=None, **more):
        if size:
            own = size if original is None else original
            self.history.append(
                Block(kind, size, unit, self.turn, self.step, full=size, original=own, **more)
            )
            return self.history[-1]
        return None

    def media(self, holder):
        images = holder.get("images", 0) + holder.get("pages", 0)
        return images, images * self.image + holder.get("pages", 0) * 2250

    def lose(self, result, lost, weight, pieces=1):
        rework = self.workload.get("rework", "by_age")
        by_age = weight * (120 + result.sent) // (120 + 20 * result.sent)
        redo = by_age if rework == "by_age" else round(rework * MILLION)
        redo = int(redo * self.workload.get("rework_factor", 1))
        if result.kind == "result":
            self.owed_tokens += redo * lost // MILLION
            self.owed_steps += redo * pieces

    def gate(self, edit, new_turn):
        when = edit.get("when", "always")
        if when == "cache_cold":
            return self.calls > 0 and (
                self.cache["history"] == "off"
                or self.clock - self.last_start > self.lifetime("history") + 1e-6
            )
        return when == "always" or new_turn

    def unbind(self, position):
        if self.model["binds_thinking"]:
            self.history[position:] = [b for b in self.history[position:] if b.kind != "thinking"]

    def clear_thinking(self, keep):
        earlier = sorted(
            {b.turn for b in self.history if b.kind == "thinking" and b.turn < self.turn}
        )
        gone = [] if keep == "all" else earlier[: max(len(earlier) - (keep - 1), 0)]
        self.history = [b for b in self.history if not (b.kind == "thinking" and b.turn in gone)]

    def clear_tool_uses(self, edit):
        def parts(result):
            return [result.call, result] if edit.get("clear_tool_inputs") else [result]

        def frees(result):
            return sum(max(part.size - 10, 0) for part in parts(result))

        results = [b for b in self.history if b.kind == "result"]
        sliding, trigger = edit.get("sliding"), edit.get("trigger", 100_000)
        hidden = sum(b.full - b.size for b in self.history) if sliding else 0
        if isinstance(trigger, dict):
            fires = sum(sliding or not b.cleared for b in results) > trigger["tool_uses"]
        else:
            fires = self.prompt() + hidden > trigger
        eligible = [b for b in results if b.tool not in edit.get("exclude_tools", []) and frees(b)]
        chosen = eligible[: max(len(eligible) - edit.get("keep", 3), 0)]
        if not (fires and chosen) or sum(map(frees, chosen)) < edit.get("clear_at_least", 0):
            return
        changed = [part for result in chosen for part in parts(result) if part.size > 10]
        for part in changed:
            self.lose(part, part.size - 10, 400_000)
            part.size, part.original, part.images = 10, 0, 0
        for result in chosen:
            result.cleared = True
        if edit.get("client") or edit.get("when", "always") != "always":
            self.unbind(min(map(self.history.index, changed)))

    def fifo(self, edit):
        trigger = edit.get("trigger", self.model["window"] - self.max_tokens)
        triggered, first_dropped = self.prompt() > trigger, inf
        for unit in list(dict.fromkeys(block.unit for block in self.history))[:-1]:
            if unit == self.pinned and edit.get("keep_first", True):
                continue
            blocks = [block for block in self.history if block.unit == unit]
            too_old = self.turn - blocks[0].turn >= edit.get("keep_turns", inf)
            if not (too_old or (triggered and self.prompt() > edit.get("target", trigger))):
                break
            first_dropped = min(first_dropped, self.history.index(blocks[0]))
            for block in blocks:
                self.lose(block, block.size, 1_400_000)
            self.history = [block for block in self.history if block.unit != unit]
        if first_dropped < inf:
            self.unbind(first_dropped)

    def compact(self, edit):
        """Return whether the server did it."""
        summary, reattach, room = (
            edit.get("summary", 3000),
            edit.get("reattach", 0),
            edit.get("keep", 0),
        )
        bypass = "model" in edit or not edit.get("reads_cache", True)
        self.call(
            "compaction",
            summary,
            summary,
            "compaction",
            extra=100,
            bypass=bypass,
            model=edit.get("model"),
        )
        tail = []
        for _, blocks in groupby(reversed(self.history), lambda block: block.unit):
            blocks = list(blocks)[::-1]
            if (room := room - sum(block.size for block in blocks)) < 0:
                break
            tail = blocks + tail
        for block in self.history[: len(self.history) - len(tail)]:
            self.lose(block, block.size, 400_000)
        self.history = []
        self.add("summary", summary + reattach, next(self.units), 0).turn = (
            tail[0].turn if tail else self.turn
        )
        self.history += tail
        in_client = (
            edit.get("client")
            or edit.get("keep")
            or reattach
            or bypass
            or edit.get("when", "always") != "always"
        )
        return (
            self.model["server_compaction"]
            and edit.get("trigger", 150_000) >= 50_000
            and not in_client
        )

    def find(self, sent):
        """The longest living entry within reach."""
        for entry in sorted(self.entries, key=lambda entry: -entry["tokens"]):
            after = [block.kind for block, _ in sent[len(entry["blocks"]) :]]
            positions = sum(
                k not in ("call", "result") or i == 0 or after[i - 1] != k
                for i, k in enumerate(after)
            )
            expires = (
                self.last_cached + self.lifetime("history")
                if self.rules.get("automatic")
                else entry["expires"]
            )
            near = positions <= (self.rules["lookback_blocks"] or inf)
            recent = self.calls - entry["call"] <= self.rules.get("lookback_calls", inf)
            if (
                sent[: len(entry["blocks"])] == entry["blocks"]
                and near
                and recent
                and self.clock <= expires + 1e-6
            ):
                return entry
        return None

    def use_cache(self, sent, warm, leaves_entry):
        """The tokens read, and written at each lifetime."""
        least, whole = (
            max(self.model["min_cacheable"], 1),
            self.prefix + sum(size for _, size in sent),
        )
        prefix_end = self.prefix if self.cache["prefix"] != "off" and self.prefix >= least else 0
        history_end = whole if self.cache["history"] != "off" and whole >= least else 0
        entry = self.find(sent) if history_end else None
        read = (
            entry["tokens"]
            if entry
            else prefix_end
            if warm or self.clock <= self.prefix_expires + 1e-6
            else 0
        )
        read -= read % self.rules.get("step", 1)
        written = {"5m": 0, "1h": 0, "off": 0}
        if self.rules.get("charges_writes", True):
            written[self.cache["prefix"]] += max(prefix_end - read, 0)
            written[self.cache["history"]] += max(history_end - max(read, prefix_end), 0)
        expires = self.clock + self.lifetime("history")
        if entry:
            entry["expires"] = expires
        if prefix_end:
            self.prefix_expires = self.clock + self.lifetime("prefix")
        if history_end:
            self.last_cached = self.clock
            if leaves_entry:
                self.entries.append(
                    {"blocks": sent, "tokens": whole, "expires": expires, "call": self.calls}
                )
                self.entries = [
                    e
                    for e in self.entries[:-1]
                    if e["blocks"] != sent and e["blocks"] == sent[: len(e["blocks"])]
                ] + self.entries[-1:]
        self.has_cache = bool(prefix_end or history_end)
        return read, written["5m"], written["1h"]

    def bill(self, kind, model, prompt, cache, output, stop, step):
        read, short, long = cache
        long_price = model.get("long_price")
        price = long_price if long_price and prompt > long_price["above"] else model["price"]
        counts = {
            "input": prompt - read - short - long,
            "cache_read": read,
            "cache_write_5m": short,
            "cache_write_1h": long,
            "output": output,
        }
        speed = model["speed"]
        self.rows.append(
            {f"{name}_tokens": tokens for name, tokens in counts.items()}
            | {
                "step": step,
                "turn": self.turn,
                "kind": kind,
                "start_s": self.clock,
                "context_tokens": prompt,
                "stop_reason": stop,
            }
            | {"cost_usd": sum(tokens * price[name] for name, tokens in counts.items()) / 1e6}
            | {
                "duration_s": speed["first_token"]
                + (prompt - read) / speed["prefill"]
                + output / speed["output"]
            }
        )
        self.last_start, self.calls = self.clock, self.calls + 1

    def call(
        self, kind, wanted, max_tokens, stop, extra=0, bypass=False, model=None, leaves_entry=True
    ):
        model, prompt = model or self.model, self.prompt() + extra
        if images := sum(block.images for block in self.history):
            image_tokens = sum(self.media_of[b] for b in self.history if b.images)
            encoded = round(self.workload["image_bytes"] * 4 / 3)
            if images > model.get("max_images", 600):
                raise Refused("too_many_images")
            if images * encoded + 4 * (prompt - image_tokens) > model.get(
                "max_request_bytes", 32e6
            ):
                raise Refused("request_too_large")
        if prompt > model["window"]:
            raise Refused("prompt_too_long")
        if prompt + max_tokens > model["window"] and not model["soft_overflow"]:
            raise Refused("max_tokens_rejected")
        output = min(wanted, max_tokens, model["window"] - prompt)
        if output < min(wanted, max_tokens):
            stop = "model_context_window_exceeded"
        elif output < wanted:
            stop = "max_tokens"
        self.last_request = [(block, block.size) for block in self.history]
        cache = (0, 0, 0) if bypass else self.use_cache(self.last_request, self.warm, leaves_entry)
        self.bill(kind, model, prompt, cache, output, stop, self.step)
        self.clock += self.rows[-1]["duration_s"]
        if kind == "message":
            self.retained.append(sum(block.original for block in self.history) / self.unedited)
        if kind in ("message", "rework"):
            for block in self.history:
                block.sent += 1
        if stop == "model_context_window_exceeded":
            raise Refused(stop)
        return output

    def wait(self, seconds):
        pings, ended = self.strategy.get("keep_alive"), self.clock
        while pings and self.calls and self.has_cache:
            self.clock = max(self.last_start + pings["every"], ended)
            if self.clock > ended + pings["limit"] or self.clock >= ended + seconds:
                break
            prompt = self.prefix + sum(size for _, size in self.last_request)
            cache = self.use_cache(self.last_request, False, True)
            self.bill("keep_alive", self.model, prompt, cache, 0, "max_tokens", self.step - 1)
        self.clock = ended + seconds

    def load_tools(self, calls):
        loaded = {tool for block in self.history for tool in block.loads}
        missing = {call["tool"] for call in calls} - loaded - set(self.search["always_loaded"])
        left = self.deferred - sum(
            block.size for block in self.history if block.kind == "definitions"
        )
        if missing and left > 0:
            unit, query = (
                next(self.units),
                self.call("tool_search", 50 * len(missing), self.max_tokens, "tool_use"),
            )
            self.add("query", query, unit, 0)
            found = self.add(
                "definitions",
                min(len(missing) * self.search["results"] * self.each, left),
                unit,
                0,
                loads=tuple(missing),
            )
            self.spent += query + found.size
            return True
        return False

    def wraps_up(self, calls, is_last):
        budget = self.workload.get("task_budget")
        told = (
            budget - self.spent
            if budget
            else self.model["window"] - self.prompt()
            if self.model.get("context_aware")
            else inf
        )
        return max(told, 0) < self.workload.get("wrap_up_below", 0) and bool(calls or not is_last)

    def respond(self, step, later, leaves_entry):
        calls, text = step.get("calls", []), step.get("text", 0)
        thinking = step.get("thinking", 0) if self.model["interleaves"] or step.get("user") else 0
        wraps = self.wraps_up(calls, not later)
        if not wraps and self.search is not None and self.load_tools(calls):
            wraps = self.wraps_up(calls, not later)
        if wraps:
            calls, text = (
                [],
                next((s["text"] for s in [step, *later] if not s.get("calls")), max(text, 1)),
            )
        sizes = [thinking, text, *(call["input"] for call in calls)]
        output = self.call(
            "message",
            sum(sizes),
            self.max_tokens,
            "tool_use" if calls else "end_turn",
            leaves_entry=leaves_entry,
        )
        if wraps:
            raise Refused("wrapped_up")
        cut = sum(sizes) - output
        for position in [0, 1, *range(len(sizes) - 1, 1, -1)]:
            taken = min(cut, sizes[position])
            sizes[position], cut = sizes[position] - taken, cut - taken
        unit = next(self.units)
        self.add("thinking", sizes[0], unit)
        self.add("text", sizes[1], unit)
        made = [
            (call, self.add("call", size, unit))
            for call, size in zip(calls, sizes[2:], strict=True)
            if size
        ]
        self.spent, self.unedited = self.spent + output, self.unedited + output
        cap = self.strategy.get("cap_results", {"max": inf})["max"]
        for call, block in made:
            images, media = self.media(call)
            size = min(call["result"], cap) + media
            result = self.add("result", size, unit, tool=call["tool"], call=block, images=images)
            self.media_of[result] = media
            if call["result"] > cap:
                lost = call["result"] - cap
                self.lose(result, lost, 400_000, ceil(lost / cap))
            self.spent += size
            self.unedited += call["result"] + media
            self.rows[-1]["cost_usd"] += call.get("fee", 0)

    def extra_step(self, leaves_entry):
        kinds = [row["kind"] for row in self.rows]
        if kinds.count("rework") + kinds.count("compaction") >= max(
            len(self.workload["script"]), 20
        ):
            raise Refused("thrashing")
        outputs = [row["output_tokens"] for row in self.rows if row["kind"] == "message"]
        output = max(sum(outputs) // len(outputs), 1)
        self.call("rework", output, self.max_tokens, "tool_use", leaves_entry=leaves_entry)
        fetched = self.owed_tokens * MILLION // self.owed_steps
        self.owed_tokens -= fetched
        self.owed_steps -= MILLION
        unit = next(self.units)
        call = self.add("call", output, unit, 0)
        result = self.add("result", max(fetched, 1), unit, 0, call=call)
        self.spent += output + result.size

    def apply_edits(self, new_turn):
        """Return whether the server compacted."""
        default = [{"keep": "all" if self.model["keeps_thinking"] else 1}]
        for edit in as_list(self.strategy.get("clear_thinking")) or default:
            self.clear_thinking(edit["keep"])
        for kind in ("clear_tool_uses", "fifo"):
            for edit in as_list(self.strategy.get(kind)):
                if self.gate(edit, new_turn):
                    getattr(self, kind)(edit)
        on_server = False
        for edit in as_list(self.strategy.get("compact")):
            if self.gate(edit, new_turn) and self.prompt() >= edit.get("trigger", 150_000):
                on_server |= bool(self.compact(edit))
        return on_server

    def begin_turn(self, step):
        self.turn += 1
        images, media = self.media(step)
        retrieved = self.workload.get("retrieved", {"tokens": 0, "keep": False})
        self.passages = 0 if retrieved["keep"] else retrieved["tokens"]
        size = step["user"] + media + retrieved["tokens"] - self.passages
        block = self.add("user", size, next(self.units), images=images)
        self.media_of[block], self.unedited = media, self.unedited + size
        self.pinned = block.unit if self.turn == 0 else self.pinned

    def run(self):
        script, self.media_of = self.workload["script"], {}
        try:
            for self.step, step in enumerate(script):
                self.wait(step.get("wait", 0))
                self.warm = step.get("prefix_warm", False)
                if step.get("user"):
                    self.begin_turn(step)
                on_server = self.apply_edits(new_turn=bool(step.get("user")))
                while self.owed_steps >= MILLION:
                    self.extra_step(not on_server)
                    on_server = self.apply_edits(new_turn=False)
                self.respond(step, script[self.step + 1 :], not on_server)
        except Refused as refusal:
            return str(refusal)
        return "completed"


def simulate(scenario, name):
    """The rows, the outcome and the retained share of one strategy."""
    session = Session(scenario["model"], scenario["workload"], scenario["strategies"][name])
    outcome = session.run()
    return (
        session.rows,
        outcome,
        sum(session.retained) / len(session.retained) if session.retained else 1,
    )
