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


def flat(units):
    return [block for unit in units for block in unit]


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
        self.common = self.prefix
        self.prefix += workload.get("tenants", {"prefix": 0})["prefix"] + strategy.get(
            "adds_prefix", 0
        )
        self.common += strategy.get("adds_prefix", 0)
        self.changes = (
            "never" if strategy.get("steady_prefix") else workload.get("prefix_changes", "never")
        )
        self.stateless = any(
            edit.get("stateless") for edit in as_list(strategy.get("clear_tool_uses"))
        )
        self.loss_due, self.loses, self.is_idle = 0.5, False, False
        width, height = workload.get("image_size", (1000, 1000))
        self.image = ceil(width / 28) * ceil(height / 28)
        self.history, self.entries, self.rows, self.retained = [], [], [], []
        self.units = count()
        self.prefix_expires = self.last_start = self.last_cached = -inf
        self.clock = self.passages = self.spent = self.unedited = self.calls = 0
        self.owed_tokens = self.owed_steps = self.compactions = 0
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

    def tokens(self, size):
        return round(self.model["window"] * int(size[:-1]) / 100) if isinstance(size, str) else size

    def by_unit(self):
        return [list(blocks) for _, blocks in groupby(self.history, lambda block: block.unit)]

    def messages(self, units):
        total = 0
        for blocks in units:
            kinds = [block.kind for block in blocks]
            calls = kinds.count("result")
            styles = {"results": 1 + calls, "api": 2, "items": ("text" in kinds) + 2 * calls}
            total += styles[self.strategy.get("messages_are", "results")] if calls else 1
        return total

    def margins(self, trigger, sliding=False):
        """How far each measure is above the trigger's value for it."""
        hidden = sum(b.full - b.size for b in self.history)
        measures = {
            "tokens": self.prompt() + (hidden if sliding else 0),
            "history": sum(b.full for b in self.history),
            "messages": self.messages(self.by_unit()),
            "tool_uses": sum(sliding or not b.cleared for b in self.history if b.kind == "result"),
        }
        given = trigger if isinstance(trigger, dict) else {"tokens": trigger}
        return [measures[name] - self.tokens(value) for name, value in given.items()]

    def is_due(self, compaction):
        return any(
            min(self.margins(each)) >= 0 for each in as_list(compaction.get("trigger", 150_000))
        )

    def gate(self, edit, new_turn):
        when = edit.get("when", "always")
        if when == "cache_cold":
            return self.calls > 0 and (
                self.cache["history"] == "off"
                or self.clock - self.last_start > self.lifetime("history") + 1e-6
            )
        return when == "always" or (when == "new_turn" and new_turn)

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
            return sum(max(part.size - left, 0) for part in parts(result))

        def is_spared(result):
            newer = eligible[eligible.index(result) :]
            if isinstance(keep, int):
                return len(newer) <= keep
            return (
                sum(map(frees, newer)) <= keep.get("tokens", 0)
                or len(results) - results.index(result) <= keep.get("results", 0)
                or self.turn - result.turn < keep.get("turns", 0)
            )

        left, keep = edit.get("placeholder", 10), edit.get("keep", 3)
        results = [b for b in self.history if b.kind == "result"]
        sliding, trigger = bool(edit.get("sliding") or self.stateless), edit.get("trigger", 100_000)
        eligible = [b for b in results if b.tool not in edit.get("exclude_tools", []) and frees(b)]
        candidates = [result for result in eligible if not is_spared(result)]
        if min(self.margins(trigger, sliding)) <= 0 or sum(map(frees, candidates)) < edit.get(
            "clear_at_least", 0
        ):
            return
        freed, changed = sum(b.full - b.size for b in self.history) if sliding else 0, []
        for result in candidates:
            if freed < edit.get("stop_after", inf):
                freed, result.cleared = freed + frees(result), True
                changed += [part for part in parts(result) if part.size > left]
        for part in changed:
            self.lose(part, part.size - left, 400_000)
            part.size, part.original, part.images = left, 0, 0
        is_plain = isinstance(keep, int) and (
            not isinstance(trigger, dict) or "tool_uses" in trigger
        )
        in_client = edit.keys() & {"client", "when", "stateless", "stop_after", "placeholder"}
        if changed and (in_client or not is_plain):
            self.unbind(min(map(self.history.index, changed)))

    def fifo(self, edit):
        trigger = edit.get("trigger", self.model["window"] - self.max_tokens)
        triggered, first_dropped = min(self.margins(trigger)) > 0, inf
        newest_turn = self.turn - (edit.get("when") == "new_turn")
        for unit in list(dict.fromkeys(block.unit for block in self.history))[:-1]:
            if unit == self.pinned and edit.get("keep_first", True):
                continue
            blocks = [block for block in self.history if block.unit == unit]
            too_old = self.turn - blocks[0].turn >= edit.get("keep_turns", inf)
            too_large = triggered and min(self.margins(edit.get("target", trigger))) > 0
            is_stump = (
                (triggered or first_dropped < inf)
                and blocks[0].kind != "user"
                and blocks[0].turn < newest_turn
            )
            if not (too_old or too_large or (is_stump and edit.get("whole_turns"))):
                break
            first_dropped = min(first_dropped, self.history.index(blocks[0]))
            for block in blocks:
                self.lose(block, block.size, 1_400_000)
            self.history = [block for block in self.history if block.unit != unit]
        if first_dropped < inf:
            self.unbind(first_dropped)

    def stored(self, blocks, cap=inf):
        sizes = [block.full if self.stateless else block.size for block in blocks]
        return sum(
            min(size, cap) if b.kind == "result" else size
            for b, size in zip(blocks, sizes, strict=True)
        )

    def split(self, keep):
        """The units that a compaction drops, and the blocks that it keeps."""

        def least_of(unit):
            return unit[-1:] if by_message and unit[-1].kind == "result" else unit

        by_message = isinstance(keep, dict)
        keep, units = keep if by_message else {"tokens": keep}, self.by_unit()
        room = max(
            self.tokens(keep.get("tokens", 0)),
            int(keep.get("share", 0) * self.stored(self.history)),
        )
        cut = len(units)
        while cut and (
            self.stored(least_of(units[cut - 1]) + flat(units[cut:])) <= room
            or self.messages(units[cut - 1 :])
            <= ceil(keep.get("message_share", 0) * self.messages(units))
            or self.messages(units[cut:]) < keep.get("messages", 0)
            or self.turn - units[cut - 1][0].turn < keep.get("turns", 0)
        ):
            cut -= 1
        return units[:cut], flat(units[cut:])

    def summariser_reads(self, summariser, units):
        cap = summariser.get("max_result", inf)
        sizes = [self.stored([b for b in unit if b.kind != "thinking"], cap) for unit in units]
        starts = [n for n, unit in enumerate(units) if unit[0].kind in ("user", "summary")]
        tails = (sum(sizes[start:]) for start in [0, *starts])
        return next((size for size in tails if size <= summariser.get("last", inf)), 0)

    def compact(self, edit):
        """Return whether the server did it."""
        summary, reattach = edit.get("summary", 3000), edit.get("reattach", 0)
        (dropped, tail), own = self.split(edit.get("keep", 0)), edit.get("summariser")
        if not dropped and (own or edit.get("dropped_only")):
            return False
        bypass = bool(own) or "model" in edit or not edit.get("reads_cache", True)
        request = {"bypass": bypass, "model": edit.get("model")}
        if own:
            read = self.summariser_reads(own, dropped)
            for drafts in range(own.get("calls", 1) if read else 0):
                prompt = own["prompt"] + read + drafts * summary
                self.call(
                    "compaction",
                    summary,
                    summary,
                    "compaction",
                    prompt=prompt,
                    writes=own.get("writes_cache"),
                    **request,
                )
        else:
            unsent = tail if edit.get("dropped_only") else []
            self.call(
                "compaction", summary, summary, "compaction", extra=100, unsent=unsent, **request
            )
        is_written = bool(not own or read)
        self.compactions += is_written
        for block in flat(dropped):
            self.lose(block, block.size, 400_000 if is_written else 1_400_000)
        for result in (b for b in tail if b.cleared and self.stateless):
            result.cleared = False
            for part in (result, result.call):
                part.size, part.original = part.full, part.full if result.tool else 0
        self.history = []
        block = self.add("summary", (summary if is_written else 10) + reattach, next(self.units), 0)
        block.turn = tail[0].turn if tail else self.turn
        self.history += tail
        trigger = edit.get("trigger", 150_000)
        in_client = edit.keys() & {"client", "keep", "reattach", "when"} or bypass
        is_plain = isinstance(trigger, int | str) and self.tokens(trigger) >= 50_000
        return self.model["server_compaction"] and is_plain and not in_client

    def change_prefix(self):
        self.entries, self.prefix_expires = [], -inf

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
        entry = self.find(sent) if history_end and not self.loses else None
        is_warm = warm and self.changes == "never" and self.common >= least
        read = min(self.common, prefix_end) if is_warm else 0
        if self.clock <= self.prefix_expires + 1e-6:
            read = prefix_end
        if entry:
            read = entry["tokens"]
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
        self,
        kind,
        wanted,
        max_tokens,
        stop,
        extra=0,
        bypass=False,
        model=None,
        leaves_entry=True,
        prompt=None,
        unsent=(),
        writes=False,
    ):
        left_out = sum(block.size for block in unsent) + (self.passages if unsent else 0)
        model, prompt = model or self.model, prompt or self.prompt() + extra - left_out
        if self.changes == "call" and not self.is_idle:
            self.change_prefix()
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
        self.last_request = [(block, block.size) for block in self.history if block not in unsent]
        cache = (0, 0, 0) if bypass else self.use_cache(self.last_request, self.warm, leaves_entry)
        if (
            writes
            and prompt >= model["min_cacheable"]
            and (model is not self.model or self.rules.get("charges_writes", True))
        ):
            cache = (0, *(prompt * (self.cache["history"] == each) for each in ("5m", "1h")))
        self.loses = False
        self.bill(kind, model, prompt, cache, output, stop, self.step - self.is_idle)
        self.clock += self.rows[-1]["duration_s"]
        if kind == "message":
            self.retained.append(sum(block.original for block in self.history) / self.unedited)
        if kind in ("message", "rework"):
            for block in self.history:
                block.sent += 1
        if stop == "model_context_window_exceeded":
            raise Refused(stop)
        return output

    def wait(self, seconds, for_user):
        pings, ended = self.strategy.get("keep_alive"), self.clock
        while pings and self.calls and self.has_cache:
            self.clock = max(self.last_start + pings["every"], ended)
            if self.clock > ended + pings["limit"] or self.clock >= ended + seconds:
                break
            prompt = self.prefix + sum(size for _, size in self.last_request)
            cache = self.use_cache(self.last_request, False, True)
            self.bill("keep_alive", self.model, prompt, cache, 0, "max_tokens", self.step - 1)
        self.clock = max(self.last_start + 0.9 * (self.lifetime("history") + 1e-6), ended)
        if for_user and self.calls and self.lifetime("history") and self.clock < ended + seconds:
            idle = [e for e in as_list(self.strategy.get("compact")) if e.get("when") == "idle"]
            for edit in list(filter(self.is_due, idle))[:1]:
                self.is_idle, self.warm, calls = True, False, self.calls
                self.compact(edit)
                self.is_idle = False
                seconds = max(seconds, self.clock - ended) if self.calls > calls else seconds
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
        caps = self.strategy.get("cap_results", {})
        for call, block in made:
            cap = caps.get("tools", {}).get(call["tool"], caps.get("max", inf))
            cap = inf if cap == "off" else cap
            images, media = self.media(call)
            left = call["result"] if call["result"] <= cap else min(cap, caps.get("preview", inf))
            size = left + media
            result = self.add("result", size, unit, tool=call["tool"], call=block, images=images)
            self.media_of[result] = media
            if call["result"] > cap:
                lost = call["result"] - left
                self.lose(result, lost, 400_000, ceil(lost / cap))
            self.spent += size
            self.unedited += call["result"] + media
            self.rows[-1]["cost_usd"] += call.get("fee", 0)

    def extra_step(self, leaves_entry):
        if sum(row["kind"] == "rework" for row in self.rows) + self.compactions >= max(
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
        order = ["fifo", "compact"]
        order.insert(2 if self.stateless else 0, "clear_tool_uses")
        on_server = False
        for kind in order:
            for edit in as_list(self.strategy.get(kind)):
                if self.gate(edit, new_turn) and (kind != "compact" or self.is_due(edit)):
                    on_server |= bool(getattr(self, kind)(edit))
        return on_server

    def begin_turn(self, step):
        self.turn += 1
        if self.changes == "turn":
            self.change_prefix()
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
                self.wait(step.get("wait", 0), step.get("user"))
                self.loss_due += self.strategy.get("cache_loss", {}).get(
                    "turn" if step.get("user") else "step", 0
                )
                self.loses, self.loss_due = self.loss_due >= 1, self.loss_due % 1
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
