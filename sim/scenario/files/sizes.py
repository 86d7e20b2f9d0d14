"""The sizes of counted files on one model."""

from collections.abc import Collection, Sequence

from sim.models.profile import Profile
from sim.scenario.files.counting import count_on, own_tokenizer, tokenizers
from sim.scenario.files.settings import Counted, CountedPrompt, CountedTools


def file_tokens(file: Counted, model: Profile) -> int:
    if isinstance(file, CountedPrompt):
        return count_on(model, file.tokens)
    assert isinstance(file, CountedTools)
    return sum(tool_tokens([file], model).values())


def tool_tokens(files: Sequence[CountedTools], model: Profile) -> dict[str, int]:
    return {name: count_on(model, size) for file in files for name, size in file.tools.items()}


def is_estimate(file: Counted, model: Profile) -> bool:
    return own_tokenizer(model) in (None, *file.estimated)


def with_tool_count(
    files: Sequence[CountedTools], count: int, kept: Collection[str]
) -> list[CountedTools]:
    """Make a list of `count` tools: those in `kept`, and others of the mean size of the rest."""
    sizes = {name: size for file in files for name, size in file.tools.items()}
    tools = {name: size for name, size in sizes.items() if name in kept}
    rest = [size for name, size in sizes.items() if name not in kept] or list(sizes.values())
    mean = {key: round(sum(size[key] for size in rest) / len(rest)) for key in tokenizers()}
    tools |= {f"tool {number}": mean for number in range(len(tools), count)}
    return [files[0].model_copy(update={"tools": tools})]
