"""The sizes of the files that a run counted, and what a reader must be told about them."""

from collections.abc import Iterator, Sequence

import pandas as pd

from sim.base.formats import percent, series
from sim.engine.config import SessionConfig
from sim.engine.experiment import Experiment, Variant
from sim.models.profile import Profile
from sim.scenario.files.counting import own_tokenizer, tokenizers
from sim.scenario.files.settings import Counted
from sim.scenario.files.sizes import file_tokens, is_estimate

MAIN = "main"


def workload_names(experiment: Experiment, variant: Variant) -> list[str]:
    """Name each of a variant's configs: `main`, a sub-agent's tool, or a group of a mix."""
    names: list[str] = []
    ends = [*variant.first_setups[1:], len(variant.configs)]
    for member, end in zip((experiment, *experiment.others), ends, strict=True):
        workload, number = member.workload, end - len(names)
        own = [MAIN, *workload.agents]
        if workload.mix or workload.logs:
            own = [f"mix.{position}" for position in range(number)]
        scenario = "" if member is experiment else f"{member.scenario.name}: "
        names += [scenario + name for name in own[:number]]
    return names


def file_sizes_table(experiment: Experiment, variants: Sequence[Variant]) -> pd.DataFrame:
    """A row for each file, on each model that reads it."""
    rows: dict[tuple[str, str, str, int], tuple[str, int, bool]] = {}
    for variant in variants:
        for name, config in zip(workload_names(experiment, variant), variant.configs, strict=True):
            workload, model = config.workload, config.model
            given: dict[str, Sequence[Counted]] = {
                "system_prompt": workload.prompt_files,
                "tool_definitions": workload.tool_files,
            }
            for key, files in given.items():
                for position, file in enumerate(files):
                    about = file.name, file_tokens(file, model), is_estimate(file, model)
                    rows[model.name, name, key, position] = about
    columns = ["model", "workload", "key", "file", "tokens", "estimated"]
    return pd.DataFrame([(*at[:3], *about) for at, about in rows.items()], columns=columns)


def configs_of(variants: Sequence[Variant]) -> list[SessionConfig]:
    return [config for variant in variants for config in variant.configs]


def _how_far_off(model: Profile) -> str:
    if not (own := own_tokenizer(model)):
        stand_in = "Claude's, times tokenizer_ratio" if model.tokenizer_ratio else "OpenAI's"
        return f"we do not have its tokenizer, and use {stand_in}. The error is not measured."
    about = tokenizers()[own]
    exact = " On Python 3.12 or later, the files are counted with ctok." if "ctok" in about else ""
    usual, rare, other = (percent(about["error"][key]) for key in ("median", "p95", "not_english"))
    return (
        f"typically up to {usual} off, and 19 times in 20 within {rare} ({other} if not in "
        f"English).{exact}"
    )


def file_notes(variants: Sequence[Variant]) -> Iterator[str]:
    """Say which sizes are estimates, and how far off they may be."""
    for config in configs_of(variants):
        workload, model = config.workload, config.model
        files = [*workload.prompt_files, *workload.tool_files]
        if names := [file.name for file in files if is_estimate(file, model)]:
            which = f"{series(names)} on {model.name}"
            if len(names) == 1:
                yield f"The size of {which} is an estimate: {_how_far_off(model)}"
            else:
                yield f"The sizes of {which} are estimates: {_how_far_off(model)}"
        if workload.tool_files and own_tokenizer(model) in (None, "openai"):
            yield (
                f"Tools are counted as JSON on {model.name}. Its vendor may rewrite them, or add a "
                "hidden prompt, and we have not measured that."
            )


def file_warnings(variants: Sequence[Variant]) -> Iterator[str]:
    for config in configs_of(variants):
        for prompt in config.workload.prompt_files:
            if not any(prompt.tokens.values()):
                yield f"{prompt.name} is empty."
        for file in config.workload.tool_files:
            sizes = config.tool_sizes if file.built_in else {}
            if built_in := [f"{name} as {sizes[name]}" for name in file.built_in if name in sizes]:
                yield (
                    f"{file.name} has tools that the vendor defines, so we cannot count their "
                    f"text. We take {series(built_in)} tokens."
                )
            if file.deferred:
                yield (
                    f"{file.name} marks {series(file.deferred)} with defer_loading. Here a tool is "
                    "deferred only by a strategy with tool_search, unless it is always_loaded."
                )
            search, defined = config.strategy.tool_search, config.workload.defined_tools
            if search and (unknown := sorted(set(search.always_loaded) - set(defined))):
                yield f"No file defines {series(unknown)}, so always_loaded adds no tokens for it."
