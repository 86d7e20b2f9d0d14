"""Seeded scenarios that between them reach every rule of the kernel."""

from random import Random

from support import PLAIN

TOOLS = ("read", "grep", "memory")


def _some(rng, chance=0.5, **options):
    """Each option with that chance, at one of its values."""
    return {key: rng.choice(values) for key, values in options.items() if rng.random() < chance}


def _call(rng, media):
    size = rng.choice([1, 10, 11, rng.randint(1, 3000), rng.randint(1, 30_000)])
    call = {"tool": rng.choice(TOOLS), "input": rng.choice([1, 10, 60, 900]), "result": size}
    return call | _some(rng, 0.15, fee=[0.01]) | _some(rng, media, images=[1, 3], pages=[1])


def _script(rng, media):
    steps = []
    for number in range(rng.randint(2, 45)):
        step = _some(rng, thinking=[40, 900, 5000], text=[30, 700]) | _some(
            rng, 0.15, prefix_warm=[True]
        )
        step["wait"] = rng.choice([0, 1, 3, 20, 20, 250, 400, 4000])
        if number == 0 or rng.random() < 0.25:
            step |= {"user": rng.randint(1, 3000)} | _some(rng, media, images=[2], pages=[1])
        step["calls"] = [_call(rng, media) for _ in range(rng.choice([0, 1, 1, 1, 2, 4]))]
        steps.append(step if step["calls"] else {"text": 50} | step)
    return [*steps, {"calls": [{"tool": tool, "input": 5, "result": 50} for tool in TOOLS]}]


def _model(rng):
    flags = (
        "keeps_thinking",
        "interleaves",
        "binds_thinking",
        "server_compaction",
        "context_aware",
    )
    model = (
        PLAIN
        | {flag: rng.random() < 0.6 for flag in flags}
        | {"task_budgets": True, "max_output": 8000}
    )
    model |= _some(
        rng,
        0.3,
        window=[45_000, 90_000],
        min_cacheable=[0, 6000],
        soft_overflow=[False],
        max_images=[12],
    )
    model |= _some(
        rng, 0.2, long_price=[{"above": 30_000} | {k: 3 * v for k, v in PLAIN["price"].items()}]
    )
    automatic = {
        "short": 600,
        "lookback_blocks": None,
        "step": 128,
        "automatic": True,
        "charges_writes": False,
    }
    return model | _some(
        rng, 0.15, cache_rules=[automatic, {"lookback_blocks": None, "lookback_calls": 4}]
    )


def _strategy(rng, model):
    def several(make):
        return [
            _some(rng, 0.3, when=["new_turn", "cache_cold"]) | make()
            for _ in range(rng.choice([1, 1, 2]))
        ]

    shared = _some(rng, 0.4, exclude_tools=[["memory"]], clear_tool_inputs=[True])
    shared |= _some(rng, 0.2, stateless=[True], placeholder=[65])
    measures = [{"messages": 12}, {"history": 20_000}, {"tokens": "20%", "messages": 8}, "30%"]
    triggers = [4000, 15_000, 30_000, 50_000, 70_000]
    cheap = PLAIN | {
        "name": "cheap",
        "price": {kind: price / 10 for kind, price in PLAIN["price"].items()},
    }

    def clear():
        options = _some(
            rng, 0.4, keep=[0, 1, 6], clear_at_least=[2000, 20_000], sliding=[True], client=[True]
        )
        options |= _some(
            rng,
            0.2,
            stop_after=[3000, 30_000],
            keep=[{"tokens": 8000}, {"results": 4}, {"turns": 2}],
        )
        return {"trigger": rng.choice([*triggers, {"tool_uses": 5}, *measures])} | shared | options

    def fifo():
        bounds = rng.choice(
            [{}, *({"trigger": t, "target": t // rng.choice([1, 2])} for t in triggers)]
        )
        bounds |= _some(rng, 0.15, target=[{"messages": 6}])
        bounds = rng.choice([bounds, bounds, {"trigger": {"messages": 15}}, {"trigger": "40%"}])
        return bounds | _some(rng, 0.3, whole_turns=[True], keep_first=[False], keep_turns=[1, 3])

    def compact():
        options = _some(
            rng, 0.2, summary=[500], reattach=[2000], keep=[3000, 60_000], client=[True]
        )
        kept = [
            {"messages": 5},
            {"turns": 2},
            {"share": 0.3, "messages": 1},
            "5%",
            {"message_share": 0.75},
        ]
        options |= _some(rng, 0.3, keep=kept, dropped_only=[True])
        options["trigger"] = rng.choice([*triggers, *triggers, *measures, measures[:2]])
        summarisers = [
            {"prompt": 700, "max_result": 500, "calls": 2},
            {"prompt": 50, "last": 9000, "writes_cache": True},
        ]
        if rng.random() < 0.15:
            return options | {"when": "idle"}
        return (
            options
            | _some(rng, 0.1, model=[cheap], reads_cache=[False])
            | _some(rng, 0.25, summariser=summarisers)
        )

    caches = [
        "5m",
        "5m",
        "1h",
        "off",
        *({"prefix": p, "history": h} for p, h in [("1h", "5m"), ("off", "1h"), ("5m", "off")]),
    ]
    strategy = {"cache": rng.choice(caches)} | _some(
        rng,
        0.4,
        clear_thinking=[{"keep": keep} for keep in (1, 2, 3, "all")],
        clear_tool_uses=[several(clear)],
        fifo=[several(fifo)],
        compact=[several(compact)],
    )
    strategy |= _some(
        rng,
        0.15,
        cap_results=[
            {"max": 2000},
            {"max": 2000, "tools": {"grep": "off", "read": 900}, "preview": 300},
        ],
        messages_are=["api", "items"],
        adds_prefix=[900],
        steady_prefix=[True],
        cache_loss=[{"turn": 0.25, "step": 0.125}],
        tool_search=[{"always_loaded": ["grep"], "results": 2}],
    )
    if strategy["cache"] != "off":
        strategy |= _some(
            rng, 0.15, keep_alive=[{"every": 270, "limit": 900}, {"every": 300, "limit": 5000}]
        )
    return strategy


def random_scenario(seed):
    rng = Random(seed)
    model = _model(rng)
    workload = {
        "system_prompt": rng.choice([0, 500, 7000]),
        "tool_definitions": {"count": rng.choice([2, 4, 12]), "each": 150},
        "rework": rng.choice(["by_age", "by_age", 0, 0.3]),
        "image_size": (280, 560),
        "image_bytes": rng.choice([30_000, 3_000_000]),
        "script": _script(rng, rng.choice([0, 0, 0.2])),
    }
    retrieved = [{"tokens": 700, "keep": keep} for keep in (True, False)]
    workload |= _some(
        rng,
        0.2,
        rework_factor=[0.5, 3],
        max_tokens=[70, 950, 3000],
        retrieved=retrieved,
        task_budget=[150_000],
        wrap_up_below=[20_000],
        tenants=[{"count": 10, "prefix": 3000}],
        prefix_changes=["session", "turn", "call"],
    )
    return {
        "model": model,
        "workload": workload,
        "strategies": {f"s{n}": _strategy(rng, model) for n in range(5)},
    }
