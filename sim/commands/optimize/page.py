"""The page of an `optimize`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.base.formats import count, exact, interval_name, percent, plural, series, span, usd
from sim.commands.common.pages import basics
from sim.commands.common.pages.verdict import how_to_allow, many_steps, saving_phrase
from sim.commands.common.recommendation import FEW_EXTRA_STEPS, IS_LOSSY, NEAR
from sim.commands.optimize.findings import (
    SLIDING_CHECK,
    Answer,
    Check,
    FoundStrategy,
    OptimizeFindings,
)
from sim.commands.optimize.page_paste import as_yaml, to_paste
from sim.report.document import (
    Chart,
    Code,
    Column,
    Headline,
    Part,
    Row,
    Section,
    Text,
    listed,
    table,
)
from sim.results.findings import plain
from sim.results.study import Study

_FRONTIER_ROWS = 6
_FORMATS = {"min_retained": percent, "max_context": count}


def _unmet(answer: Answer) -> Iterator[Part]:
    yield Headline(
        f"No strategy meets {series([each.constraint for each in answer.unmet])} on {answer.model}."
    )
    for each in answer.unmet:
        write = _FORMATS[each.constraint]
        alone = f" Without the other constraint it could reach {write(each.alone)}."
        alone = alone if each.alone != each.nearest else ""
        asked, nearest = write(each.asked), write(each.nearest)
        yield Text(
            f"{each.constraint} asks for {asked}; the nearest strategy gives {nearest}.{alone}"
        )
    yield Code(as_yaml("nearest", answer.best.strategy))


def _no_change(answer: Answer) -> Iterator[Part]:
    base, model, cheapest = answer.baseline, answer.model, answer.cheapest
    if answer.outcome == "keep":
        yield Headline(f"Keep {base}: every other strategy on {model} costs more, or is set aside.")
        return
    yield Headline(f"A tie: no setting on {model} is clearly cheaper than {base}.")
    if (fresh := cheapest.checks[0]).saving_share:
        saves = saving_phrase(dict(fresh), fresh.sessions)
        yield Text(f"The cheapest that we found {saves}, {_where_checked(answer)}.")


def _where_checked(answer: Answer) -> str:
    if answer.fresh_sessions:
        return f"on {plural(answer.fresh_sessions, 'session')} that the search never saw"
    return "on the sessions searched; there are no others to check it on"


def _answer(answer: Answer, note: Text) -> Iterator[Part]:
    best, fresh, base = answer.best, answer.best.checks[0], answer.baseline
    done, before = fresh.completed_share, fresh.baseline_completed_share
    finishes = f"completes {percent(done)} of sessions ({base}: {percent(before)}) and "
    finishes = finishes if done != before else ""
    saves = saving_phrase(dict(fresh), fresh.sessions * min(done, before))
    yield Headline(f"The best strategy on {answer.model} {finishes}{saves} against {base}.")
    said = [
        f"It costs {usd(fresh.cost_mean_usd)} a session, {_where_checked(answer)}.",
        f"It retains {percent(best.retained_share)} of the history, and in 95% of sessions "
        f"the prompt stays under {count(best.peak_p95_tokens)} tokens.",
        f"It {IS_LOSSY}." if best.lossy else "",
        f"The baseline {answer.baseline_set_aside}." if answer.baseline_set_aside else "",
    ]
    yield Text(" ".join(filter(None, said)))
    yield note
    yield from to_paste("best", best)


def _shown_checks(found: FoundStrategy) -> list[Check]:
    """Leave out the sliding check where it only repeats the first: the server clears nothing."""
    repeat = found.checks[0].model_copy(update={"check": SLIDING_CHECK})
    return [check for check in found.checks if check != repeat]


def _checks(found: FoundStrategy) -> Part:
    checks = _shown_checks(found)

    def saving(row: Row) -> str:
        interval = span(row["saving_ci_low_share"], row["saving_ci_high_share"], percent)
        return percent(row["saving_share"]) + (f" ({interval})" if interval else "")

    columns: dict[str, Column] = {
        "checked with": "check",
        "completed": ("completed_share", percent),
        "mean cost": ("cost_mean_usd", usd),
        f"saving ({interval_name(checks[0].sessions)})": saving,
        "extra steps": ("extra_steps_share", percent),
        "passes": lambda row: "yes" if row["survives"] else "no",
    }
    return table(pd.DataFrame(map(dict, checks)), columns)


def _failed(found: FoundStrategy) -> str:
    return series([check.check for check in _shown_checks(found) if not check.survives])


def _robustness(answer: Answer) -> Iterator[Section]:
    yield Section("Does it still save under other assumptions?", [_checks(answer.best)])
    if failed := _failed(answer.best):
        if robust := answer.robust:
            offer = Headline(f"It fails the check with {failed}. This one passes every check:")
            yield Section("", [offer, *to_paste("robust", robust), _checks(robust)])
        else:
            text = f"It fails the check with {failed}, and no other strategy passes every check."
            yield Section("", [Headline(text)])


def _alternative(name: str, found: FoundStrategy) -> list[Part]:
    fresh, failed = found.checks[0], _failed(found)
    text = (
        f"This one {saving_phrase(dict(fresh), fresh.sessions)}. It needs "
        f"{percent(fresh.extra_steps_share)} extra steps, and retains "
        f"{percent(found.retained_share)} of the history."
    )
    caveat = f" It fails the check with {failed}." if failed else ""
    return [Text(text + caveat), *to_paste(name, found)]


def _beyond(answer: Answer) -> list[Part]:
    server, best_usd = answer.server, answer.best.checks[0].cost_mean_usd
    if not server or server.snippets or NEAR * server.checks[0].cost_mean_usd > best_usd:
        return [Text(f"Nothing: no edit that the API makes beats {answer.client}'s best by 2%.")]
    more = percent(1 - server.checks[0].cost_mean_usd / best_usd)
    text = f"The API's edits, in place of {answer.client}'s, would take {more} more off the bill."
    return [Text(text), *_alternative("server", server)]


def _alternatives(answer: Answer) -> Iterator[Section]:
    best, cautious = answer.best, answer.cautious
    if best.extra_steps_share > FEW_EXTRA_STEPS:
        name = answer.baseline if best.is_baseline else "the best strategy"
        parts: list[Part] = [Text(many_steps(name, best.checks[0].extra_steps_share))]
        if cautious is None:
            parts.append(Text("No strategy with fewer can be recommended."))
        elif cautious.is_baseline:
            parts.append(Text(f"No strategy with fewer beats {answer.baseline}."))
        else:
            parts += _alternative("cautious", cautious)
        yield Section(f"The best with under {percent(FEW_EXTRA_STEPS)} extra steps", parts)
    if answer.client:
        yield Section("What the API's own features would save beyond that", _beyond(answer))
    elif server := answer.server:
        yield Section(
            "The best strategy that the API can run by itself", _alternative("server", server)
        )


def _setting(value: Any) -> str:
    return str(exact(value) if isinstance(value, int) else value)


def _latitude(answer: Answer, frontier: pd.DataFrame) -> Iterator[Section]:
    if answer.ranges:
        keys = {"setting": "setting", "best": "best", "from": "low", "to": "high"}
        columns: dict[str, Column] = {title: (key, _setting) for title, key in keys.items()}
        ranges = table(pd.DataFrame(plain(answer.ranges), dtype=object), columns)
        yield Section("How far each setting can move, for at most 2% more cost", [ranges])
    retained = frontier["retained_share"].to_numpy()
    marks = np.linspace(retained.min(initial=1), retained.max(initial=0), _FRONTIER_ROWS)
    shown = frontier[np.isin(np.arange(len(frontier)), np.searchsorted(retained, marks))]
    steps: dict[str, Column] = {
        "strategy": lambda row: row["strategy"][1:-1] or "none",
        "mean cost": ("cost_mean_usd", usd),
        "extra steps": ("extra_steps_share", percent),
        "history retained": ("retained_share", percent),
    }
    sessions = plural(answer.searched_sessions, "session")
    note = f"{answer.tried:,} strategies were tried, each on {sessions}."
    if (screened := answer.screened_sessions or 0) not in (0, answer.searched_sessions):
        note = (
            f"{answer.tried:,} strategies were tried on {screened:,} sessions. These and the "
            f"other leaders then ran on {sessions}."
        )
    yield Section(
        "The cost of retaining more history", [table(shown, steps), Text(note, muted=True)]
    )


def _set_aside(answer: Answer) -> Iterator[str]:
    best = answer.baseline if answer.best.is_baseline else "the best"
    for each in answer.cheaper:
        yield f"{each.strategy} {each.set_aside}. {how_to_allow(each, best)}"


def _findings(answer: Answer, study: Study[OptimizeFindings]) -> Iterator[Section]:
    frontier, note = study.table("frontier"), basics.noise_note(study.table("summary"))
    if answer.outcome == "nothing_completes":
        yield Section("", [Headline(f"No strategy completes a session on {answer.model}.")])
        return
    if answer.unmet:
        yield Section("", list(_unmet(answer)))
        return
    if answer.outcome == "switch":
        yield Section("", list(_answer(answer, note)))
        yield from _robustness(answer)
    else:
        yield Section("", [*_no_change(answer), note])
    yield from _alternatives(answer)
    yield listed("Set aside", _set_aside(answer))
    if answer.outcome == "switch":
        yield from _latitude(answer, frontier[frontier["model"] == answer.model])


def page(study: Study[OptimizeFindings]) -> Iterator[Section]:
    findings = study.findings
    for answer in findings.answers:
        yield from _findings(answer, study)
    yield Section("Cost against history retained", [Chart("frontier")], brief=False)
    tables = list(basics.strategy_tables(basics.shown_summary(study), findings))
    yield Section("On the scenario's own sessions", [*tables, Chart("tokens")], brief=False)
    yield basics.warnings(findings)
    yield from basics.closing(findings, "optimize scenario.yaml")
