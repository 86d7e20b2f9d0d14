"""The list of models."""

from collections.abc import Iterator, Sequence

from sim.base.formats import MISSING, count, series
from sim.models.profile import TOKEN_KINDS, Profile
from sim.report.document import Section, Table, Text, listed


def _row(model: Profile) -> list[str]:
    prices = [f"{getattr(model.price, kind):g}" if model.price else MISSING for kind in TOKEN_KINDS]
    name = model.name + (" ~" if model.assumed else "")
    return [name, model.status.split()[0], count(model.window), *prices]


def _notes(model: Profile) -> Iterator[str]:
    if model.aliases:
        yield f"also {series(model.aliases)}"
    if model.price is None:
        yield "no published price, so give one"
    if model.long_price:
        long = model.long_price
        yield f"costs more above {count(long.above)} ({long.input:g} in, {long.output:g} out)"
    if model.assumed:
        yield f"~ assumed: {', '.join(model.assumed)}"


def page(models: Sequence[Profile], is_search: bool = False) -> Iterator[Section]:
    headers = ["model", "status", "window", "input", "cache read", "5m write", "1h write", "output"]
    dates = series(sorted({model.checked for model in models if model.checked})) or "no stated date"
    note = (
        f"USD per million tokens, as of {dates}. `ctxsim models NAME` gives every figure and its "
        "source, and `ctxsim models WORD` searches other vendors too."
    )
    rows, labels = list(map(_row, models)), 2
    if is_search:  # a full id names its provider, and is long
        note += " ~ marks a model with assumed figures."
        *rows, headers = ([row[0], *row[2:5], row[-1]] for row in (*rows, headers))
        labels = 1
    yield Section("", [Table(headers, rows, labels=labels), Text(note, muted=True)])
    noted = {} if is_search else {model.name: "; ".join(_notes(model)) for model in models}
    yield listed("", (f"{name}: {notes}." for name, notes in noted.items() if notes))
