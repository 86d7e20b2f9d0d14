"""The page of an `optimize`."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.study import Facts, Study
from sim.base.documents import inline_yaml
from sim.base.formats import between, count, exact, percent, plural, series, usd
from sim.report.document import Answer, Chart, Code, Column, Part, Row, Section, Text, listed, table
from sim.report.pages import common
from sim.report.pages.verdict import saving_phrase

_FRONTIER_ROWS = 6
_FORMATS = {"min_retained": percent, "max_context": count}


def as_yaml(name: str, strategy: dict[str, Any]) -> str:
    lines = ["strategies:", f"  {name}:" + (" {}" if not strategy else "")]
    for key, value in strategy.items():
        if isinstance(value, list):
            lines += [f"    {key}:", *(f"      - {inline_yaml(edit)}" for edit in value)]
        else:
            lines.append(f"    {key}: {inline_yaml(value)}")
    return "\n".join(lines)


def _as_json(context_management: dict[str, Any]) -> str:
    edits = [
        ",\n   ".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in edit.items())
        for edit in context_management["edits"]
    ]
    return '{"edits": [\n' + ",\n".join(f"  {{{edit}}}" for edit in edits) + "\n]}"


def _to_paste(name: str, found: Facts) -> Iterator[Part]:
    strategy = found["strategy"]
    yield Code(as_yaml(name, strategy))
    if found["context_management"]:
        yield Text(
            f"As context_management, with the header anthropic-beta: {','.join(found['betas'])}"
        )
        yield Code(_as_json(found["context_management"]))
        compactions = strategy.get("compact", {})
        beside = {
            key: strategy[key] for key in ("cache", "keep_alive", "tool_search") if key in strategy
        }
        beside |= {key: compactions[key] for key in ("summary",) if key in compactions}
        if beside:
            keys = ", ".join(f"{key}: {inline_yaml(value)}" for key, value in beside.items())
            yield Text(
                (
                    f"The JSON does not hold {keys}. In a scenario, write that beside `edits`; on "
                    "the API, a lifetime is the ttl of cache_control."
                ),
                True,
            )
    elif strategy.keys() - {"cache", "tool_search"}:
        yield Text(
            "These edits run in your client.",
            True,
        )


def _unmet(answer: Facts) -> Iterator[Part]:
    yield Answer(
        f"No strategy meets {series([each['constraint'] for each in answer['unmet']])} on "
        f"{answer['model']}."
    )
    for each in answer["unmet"]:
        write = _FORMATS[each["constraint"]]
        alone = (
            f" Without the other constraint it could reach {write(each['alone'])}."
            if each["alone"] != each["nearest"]
            else ""
        )
        yield Text(
            f"{each['constraint']} asks for {write(each['asked'])}; the nearest strategy gives "
            f"{write(each['nearest'])}.{alone}"
        )
    yield Code(as_yaml("nearest", answer["best"]["strategy"]))


def _answer(answer: Facts) -> Iterator[Part]:
    best, fresh, base = answer["best"], answer["best"]["checks"][0], answer["baseline"]
    sessions = (
        f"on {plural(answer['fresh_sessions'], 'session')} that the search never saw"
        if answer["fresh_sessions"]
        else "on the sessions searched; there are no others to check it on"
    )
    done, before = fresh["completed_share"], fresh["baseline_completed_share"]
    if not best["completed_share"]:
        yield Answer(f"No strategy completes a session on {answer['model']}.")
        return
    if not best["edits"] and not fresh["saving_share"] and done == before:
        yield Answer(
            f"Do nothing: no setting saves more than 2% against {base} on {answer['model']}."
        )
    else:
        finishes = (
            f"completes {percent(done)} of sessions ({base}: {percent(before)}) and "
            if done != before
            else ""
        )
        yield Answer(
            f"The best strategy on {answer['model']} {finishes}{saving_phrase(fresh)} against "
            f"{base}."
        )
    yield Text(
        f"It costs {usd(fresh['cost_mean_usd'])} a session, {sessions}. It retains "
        f"{percent(best['retained_share'])} "
        f"of the history, and its p95 peak is {count(best['peak_p95_tokens'])}."
        + (" It is lossy." if best["lossy"] else "")
    )
    yield from _to_paste("best", best)


def _checks(checks: list[Facts]) -> Part:
    def saving(row: Row) -> str:
        interval = between(row["saving_ci_low_share"], row["saving_ci_high_share"], percent)
        return percent(row["saving_share"]) + interval.replace("95% interval: ", "")

    columns: dict[str, Column] = {
        "with": "check",
        "done": ("completed_share", percent),
        "mean cost": ("cost_mean_usd", usd),
        "saving (95% interval)": saving,
        "holds": lambda row: "yes" if row["survives"] else "no",
    }
    return table(pd.DataFrame(checks), columns)


def _failed(found: Facts) -> str:
    return series([check["check"] for check in found["checks"] if not check["survives"]])


def _robustness(answer: Facts) -> Iterator[Section]:
    yield Section("Does it hold?", [_checks(answer["best"]["checks"])])
    if failed := _failed(answer["best"]):
        if robust := answer["robust"]:
            offer = Answer(f"It does not survive {failed}. This one survives every check:")
            yield Section("", [offer, *_to_paste("robust", robust), _checks(robust["checks"])])
        else:
            yield Section(
                "",
                [
                    Answer(
                        f"It does not survive {failed}, and no other strategy survives every check."
                    )
                ],
            )


def _server(answer: Facts) -> Section:
    if not (server := answer["server"]):
        return Section("")
    fresh, failed = server["checks"][0], _failed(server)
    text = (
        f"It {saving_phrase(fresh)}, and retains {percent(server['retained_share'])} of the "
        "history."
    )
    caveat = f" It does not survive {failed}." if failed else ""
    return Section(
        "The best that the API does by itself", [Text(text + caveat), *_to_paste("server", server)]
    )


def _setting(value: Any) -> str:
    return str(exact(value) if isinstance(value, int) else value)


def _latitude(answer: Facts, frontier: pd.DataFrame) -> Iterator[Section]:
    if answer["ranges"]:
        columns: dict[str, Column] = {
            "setting": "setting",
            **{
                title: (key, _setting)
                for title, key in (("best", "best"), ("from", "low"), ("to", "high"))
            },
        }
        yield Section(
            "Within 2% of its cost, one setting at a time",
            [table(pd.DataFrame(answer["ranges"], dtype=object), columns)],
        )
    retained = frontier["retained_share"].to_numpy()
    marks = np.linspace(retained.min(initial=1), retained.max(initial=0), _FRONTIER_ROWS)
    shown = (
        frontier.iloc[np.unique(np.searchsorted(retained, marks).clip(max=len(retained) - 1))]
        if len(frontier)
        else frontier
    )
    steps: dict[str, Column] = {
        "strategy": lambda row: row["strategy"][1:-1] or "none",
        "mean cost": ("cost_mean_usd", usd),
        "history retained": ("retained_share", percent),
    }
    note = (
        f"{answer['tried']:,} strategies were tried, each on "
        f"{plural(answer['searched_sessions'], 'session')}."
    )
    yield Section("What more money buys", [table(shown, steps), Text(note, True)])


def _doubts(answer: Facts) -> Iterator[str]:
    if aside := answer["set_aside"]:
        yield (
            f"A strategy at {usd(aside['cost_usd'])} was set aside: it {aside['doubt']}, which our "
            "model undercharges."
        )
    if doubt := answer["best"]["doubt"]:
        yield (
            f"This strategy {doubt}, so it may cost more than we say. No sounder one does as well."
        )


def page(study: Study) -> Iterator[Section]:
    facts, frontier = study.facts, study.table("frontier")
    for answer in facts["answers"]:
        yield Section("", list(_unmet(answer) if answer["unmet"] else _answer(answer)))
        if not answer["unmet"] and answer["best"]["completed_share"]:
            yield from _robustness(answer)
            yield _server(answer)
            yield from _latitude(answer, frontier[frontier["model"] == answer["model"]])
        yield listed("", _doubts(answer), warns=True)
    yield Section("Cost against history retained", [Chart("frontier")], brief=False)
    tables = list(common.strategy_tables(study.table("summary"), facts))
    yield Section("On the scenario's own sessions", [*tables, Chart("tokens")], brief=False)
    yield common.warnings(facts)
    yield from common.closing(study)
