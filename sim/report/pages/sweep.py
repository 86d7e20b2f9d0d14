"""The page of a `sweep`."""

from collections.abc import Iterator

from sim.analysis.study import Facts, Study
from sim.base.formats import percent, plural, series, usd
from sim.report.document import Answer, Chart, Column, Items, Part, Row, Section, Text, table
from sim.report.pages import common

_MOST_FLIPS = 8
_MOST_ROWS = 30


def _flip(flip: Facts, with_model: bool) -> str:
    where = [f"{key} {value}" for key, value in flip["where"].items()] + [
        flip["model"]
    ] * with_model
    (low, high), (first, second) = flip["between"], flip["strategies"]
    place = f" (at {', '.join(where)})" if where else ""
    return f"{first} gives way to {second} as {flip['key']} goes from {low} to {high}{place}."


def _answer(study: Study) -> Iterator[Part]:
    facts, summary = study.facts, study.table("summary")
    winners, keys = summary[summary["recommended"]], list(facts["vary"])
    with_model = common.has_several_models(summary) and "model" not in keys
    flips = [_flip(flip, with_model) for flip in facts["flips"]]
    if len(flips) == 1:
        yield Answer(f"The recommendation flips once: {flips[0]}")
    elif flips:
        yield Answer(f"The recommendation flips in {len(flips)} places.")
        yield Items(
            flips[:_MOST_FLIPS]
            + ([f"And {len(flips) - _MOST_FLIPS} more."] if len(flips) > _MOST_FLIPS else [])
        )
    else:
        yield Answer(
            f"The recommendation never flips: {series(list(winners['strategy'].unique()))} at "
            "every point."
        )
    finished = winners[winners["completed_share"] == winners["completed_share"].max()]
    low, high = (
        finished.loc[place]
        for place in (finished["cost_mean_usd"].idxmin(), finished["cost_mean_usd"].idxmax())
    )

    def at(row: Row) -> str:
        return (
            f"{usd(row['cost_mean_usd'])} a session at "
            f"{', '.join(f'{key} {row[key]}' for key in keys)}"
        )

    if low["cost_mean_usd"] < high["cost_mean_usd"]:
        yield Text(f"Its cost runs from {at(low)} to {at(high)}.")


def page(study: Study) -> Iterator[Section]:
    facts, summary = study.facts, study.table("summary")
    keys = list(facts["vary"])
    short = [key.rsplit(".", 1)[-1] for key in keys]
    columns: dict[str, Column] = {
        **dict(zip(short if len(set(short)) == len(keys) else keys, keys, strict=True)),
        "recommended": lambda row: common.row_name(
            row, common.has_several_models(summary) and "model" not in keys
        ),
        "done": ("completed_share", percent),
        "mean cost": ("cost_mean_usd", usd),
        "saving": ("saving_share", percent),
        "history retained": ("retained_share", percent),
    }
    winners = summary[summary["recommended"]]
    more = (
        f" These are the first {_MOST_ROWS} of {len(winners):,} rows."
        if len(winners) > _MOST_ROWS
        else ""
    )
    note = (
        f"Every point has the same {plural(facts['sessions'], 'session')}.{more} summary.csv has "
        "every strategy."
    )
    yield Section("", list(_answer(study)))
    yield Section(
        "",
        [table(winners.head(_MOST_ROWS), columns, len(keys) + 1), Text(note, True), Chart("sweep")],
    )
    yield common.warnings(facts)
    yield from common.closing(study)
