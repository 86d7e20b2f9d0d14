"""Check a client's definition against the real framework: check.py CLIENT PYTHON [SEEDS].

PYTHON is an interpreter that has the framework. Each case is a snippet that ctxsim prints: for the
defaults, for seeded settings, and for the answer of `optimize`. The framework runs it on scripted
sessions. We price the prompts that it sent, and compare that with what ctxsim predicts.
"""

import json
import subprocess
import sys
import warnings
from pathlib import Path
from random import Random
from statistics import median

from cases import SETTINGS, TOOLS, script

import sim
from sim.models.catalog import find_model
from sim.scenario.clients.definition import all_clients
from sim.scenario.clients.settings import checked
from sim.scenario.clients.snippets import snippet

TOLERANCE = 0.03
SCRIPTS = 6  # for each case
SYSTEM_PROMPT, TOOL_DEFINITION = 5000, 35
SUMMARIES = {"openai-agents": 2000, "pydantic-ai": 3000}  # as their definitions assume


def cost_usd(calls, model):
    """Price recorded calls. Each reads the longest prefix at which an earlier one had a marker."""
    cached, total = set(), 0.0
    for call in calls:
        blocks, profile = call["blocks"], find_model(call.get("model") or model)
        prefixes = [
            tuple(digest for digest, _, _ in blocks[: end + 1]) for end in range(len(blocks))
        ]
        marks = [place for place, (_, _, ttl) in enumerate(blocks) if ttl]
        lookback = profile.cache_rules.lookback_blocks or len(blocks)
        reach = {place for mark in marks for place in range(max(mark - lookback, 0), mark + 1)}
        read_to = max((place for place in reach if prefixes[place] in cached), default=-1)
        is_long = profile.long_price and sum(b[1] for b in blocks) > profile.long_price.above
        price = profile.long_price if is_long else profile.price
        for place, (_, tokens, _) in enumerate(blocks):
            ttl = next((blocks[mark][2] for mark in marks if mark >= place), None)
            kind = "cache_read" if place <= read_to else f"cache_write_{ttl}" if ttl else "input"
            total += tokens * getattr(price, kind)
        total += call["output"] * price.output
        cached.update(prefixes[mark] for mark in marks)
    return total / 1e6


def scenario(client, model, steps, strategies):
    prefix = {"system_prompt": SYSTEM_PROMPT, "tool_definitions": TOOL_DEFINITION * len(TOOLS)}
    workload = {**prefix, "rework": 0, "script": steps}  # a scripted model fetches nothing again
    return {"model": model, "client": client, "workload": workload, "strategies": strategies}


def cases(client, model, seeds):
    """Yield each case's name, settings and snippet."""
    definition = all_clients()[client]
    for name, settings in [
        ("defaults", {}),
        *((f"seed {n}", SETTINGS[client](Random(n))) for n in range(seeds)),
    ]:
        yield name, settings, snippet(definition, checked(definition, settings))
    best = sim.optimize(scenario(client, model, script(1), {"default": {}}))
    if best.snippet:
        yield "optimize", best.settings, best.snippet


def recorded(python, client, model, text):
    job = {"model": model, "system_prompt": SYSTEM_PROMPT, "summary": SUMMARIES.get(client, 1000)}
    jobs = [{"snippet": text, "job": job | {"script": script(n)}} for n in range(SCRIPTS)]
    command = [python, Path(__file__).with_name("record.py"), client]
    done = subprocess.run(
        command, input=json.dumps(jobs), capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(f"{client} failed on this snippet:\n{text}\n{done.stderr[-2000:]}")
    return json.loads(done.stdout)


def errors(client, model, settings, sessions):
    """Return our error in the cost, and in the size of each prompt that is not a summary's."""
    ours_usd, sizes = 0.0, []
    for number, calls in enumerate(sessions):
        result = sim.run(scenario(client, model, script(number), {"it": {"settings": settings}}))
        ours_usd += result.sessions.cost_usd[0]
        ours = result.requests.query("kind == 'message'").context_tokens
        theirs = [sum(b[1] for b in call["blocks"]) for call in calls if call["kind"] == "message"]
        sizes += [abs(one / other - 1) for one, other in zip(ours, theirs, strict=True)]
    return ours_usd / sum(cost_usd(calls, model) for calls in sessions) - 1, sizes


def main(client, python, seeds="12"):
    warnings.simplefilter("ignore")
    model = "gpt-5.6-sol" if client == "openai-agents" else "claude-sonnet-4-6"
    costs, all_sizes = [], []
    for name, settings, text in cases(client, model, int(seeds)):
        cost, sizes = errors(client, model, settings, recorded(python, client, model, text))
        costs.append(abs(cost))
        all_sizes += sizes
        print(
            f"{name}: cost {cost:+.1%}, median prompt {median(sizes):.1%}: {json.dumps(settings)}",
            flush=True,
        )
    close = sum(size <= 0.05 for size in all_sizes) / len(all_sizes)
    print(
        f"{client}: {len(costs)} cases. Cost is off by {median(costs):.1%} at the median, and "
        f"{max(costs):.1%} at worst. {close:.0%} of prompts are within 5%."
    )
    return int(max(costs) > TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
