"""Seeded scripts, and seeded settings in each framework's own names."""

from random import Random

TOOLS = ("fetch", "search", "memory")


def script(seed, steps=70):
    """A session of one long turn, or of several, with results from a few tokens to 30k."""
    rng, found = Random(seed), []
    ends_turn = (0, 0.06, 0.2)[seed % 3]
    for number in range(steps):
        step = {"text": rng.randint(20, 200)}
        if not found or "calls" not in found[-1]:
            step["user"] = rng.randint(50, 400)
        if number < steps - 1 and rng.random() >= ends_turn:
            sizes = [rng.lognormvariate(7.3, 1) for _ in range(rng.choice([1, 1, 1, 2]))]
            step["calls"] = [
                {
                    "tool": rng.choice(TOOLS),
                    "input": rng.randint(50, 150),
                    "result": int(min(size, 30_000)) + 30,
                }
                for size in sizes
            ]
        found.append(step)
    return found


def _some(rng, chance=0.5, **options):
    return {key: rng.choice(values) for key, values in options.items() if rng.random() < chance}


def _summarising(rng):
    tokens = ["tokens", rng.randrange(40_000, 120_000, 1000)]
    triggers = [tokens, tokens, ["messages", rng.randint(40, 100)], ["fraction", 0.08]]
    keeps = [["messages", rng.randint(2, 16)], ["tokens", rng.randrange(5000, 20_000, 1000)]]
    return {"trigger": rng.choice(triggers)} | _some(
        rng, 0.7, keep=keeps, trim_tokens_to_summarize=[None, None, 30_000]
    )


def _langchain(rng):
    clearing = {"trigger": rng.randrange(30_000, 120_000, 1000)} | _some(
        rng,
        keep=[1, 5, 10],
        clear_at_least=[10_000, 30_000],
        exclude_tools=[["memory"]],
        clear_tool_inputs=[True],
    )
    edits = [{"ClearToolUsesEdit": clearing}, {"SummarizationMiddleware": _summarising(rng)}]
    return rng.choice([*edits, edits[0] | edits[1]]) | _some(
        rng, 0.85, AnthropicPromptCachingMiddleware=[{}, {"ttl": "1h"}]
    )


def _deepagents(rng):
    limits = [{"tool_token_limit_before_evict": limit} for limit in (3000, 8000, None)]
    return _some(
        rng,
        0.7,
        SummarizationMiddleware=[_summarising(rng)],
        FilesystemMiddleware=limits,
        AnthropicPromptCachingMiddleware=[{"ttl": "5m"}, {"ttl": "1h"}],
    )


def _strands(rng):
    window = {"window_size": rng.randint(10, 80)} | _some(rng, per_turn=[True], pin_first=[1])
    summarising = {"proactive_compression": {"compression_threshold": rng.randint(50, 120) / 1000}}
    summarising |= _some(rng, summary_ratio=[0.5, 0.8], preserve_recent_messages=[4, 20])
    managers = [
        {"SlidingWindowConversationManager": window},
        {"SummarizingConversationManager": summarising},
    ]
    caches = [{}, {"ttl": "1h"}, {"system_prompt_ttl": "1h"}]
    return rng.choice([*managers, *managers, {"context_manager": "auto"}]) | _some(
        rng, 0.8, CacheConfig=caches
    )


def _openai_agents(rng):
    trimmer = _some(rng, recent_turns=[1, 3], preview_chars=[100, 400], trimmable_tools=[["fetch"]])
    options = [
        {"SessionSettings": {"limit": rng.randint(10, 100)}},
        {"ToolOutputTrimmer": trimmer},
        {"OpenAIResponsesCompactionSession": {}},
        {
            "ModelSettings.context_management": [
                {"type": "compaction", "compact_threshold": rng.randrange(50_000, 120_000, 1000)}
            ]
        },
    ]
    lifetime = {"ModelSettings.prompt_cache_options.ttl": "12h"}
    return rng.choice(options) | rng.choice([{}, lifetime])


def _pydantic_ai(rng):
    tokens = rng.randrange(50_000, 120_000, 1000)
    clearing = {
        "type": "clear_tool_uses_20250919",
        "trigger": {"type": "input_tokens", "value": tokens},
    }
    edits = [
        {"NativeCompaction": {}, "CompactionThreshold": {"tokens": tokens}},
        {"NativeCompaction": {}, "CompactionThreshold": {"fraction": tokens / 1e6}},
        {"AnthropicCompaction": {"token_threshold": tokens}},
        {"anthropic_context_management": {"edits": [clearing]}},
    ]
    caches = [
        {},
        {"cache": True},
        {"Caching": {"retention": "1h"}},
        {"anthropic_cache": "5m", "anthropic_cache_instructions": "1h"},
    ]
    return rng.choice(edits) | rng.choice(caches)


SETTINGS = {
    "langchain": _langchain,
    "deepagents": _deepagents,
    "strands": _strands,
    "openai-agents": _openai_agents,
    "pydantic-ai": _pydantic_ai,
}
