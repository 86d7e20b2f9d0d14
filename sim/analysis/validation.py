"""`validate`: predict each logged request's cache read blind, with the engine's own cache code."""

import numpy as np
import pandas as pd

from sim.analysis.study import Facts
from sim.kernel.codes import CAUSES, NONE, UNEXPLAINED
from sim.kernel.records import ROW_CODES, ROW_COUNTS, ROW_REALS
from sim.logs.pricing import unit_prices
from sim.logs.sessions import LoggedSessions

TOLERANCE = 0.01  # of the prompt
LEAST_REQUESTS = 5  # for a session's error to count


def validation_table(logged: LoggedSessions) -> pd.DataFrame:
    """The money is the input side. `cache_miss` is the predicted cause, or `unexplained`."""
    requests, table = logged.billed, logged.billed.table
    rows = logged.played_as_logged(logged.blind_script())
    predicted = rows.counts[ROW_COUNTS.index("cache_read_tokens")]
    output_usd = requests["output_tokens"] * unit_prices(table, logged.tariffs)["output"]
    other_usd = output_usd + requests["fee_usd"]
    lost = predicted - requests["cache_read_tokens"] > TOLERANCE * requests.prompt
    miss = rows.codes[ROW_CODES.index("cache_miss")]
    return pd.DataFrame(
        {
            "session": table["session"].astype(str),
            "step": rows.small[0].astype(np.int64),
            "context_tokens": requests.prompt,
            "cache_read_tokens": requests["cache_read_tokens"],
            "predicted_read_tokens": predicted,
            "billed_usd": requests["cost_usd"] - other_usd,
            "predicted_usd": rows.reals[ROW_REALS.index("cost_usd")] - other_usd,
            "cache_miss": pd.Categorical.from_codes(
                np.where(lost & (miss == NONE), UNEXPLAINED, miss), pd.Index(CAUSES)
            ),
        }
    )


def by_session(validation: pd.DataFrame) -> pd.DataFrame:
    groups = validation.groupby("session", sort=False)
    return groups[["billed_usd", "predicted_usd"]].sum().assign(requests=groups.size())


def scores(validation: pd.DataFrame) -> Facts:
    off = (validation["predicted_read_tokens"] - validation["cache_read_tokens"]).abs()
    sessions = by_session(validation).query(f"requests >= {LEAST_REQUESTS}")
    errors = (sessions["predicted_usd"] / sessions["billed_usd"] - 1).abs()
    billed = validation["billed_usd"].sum() or np.nan
    unexplained = validation[validation["cache_miss"] == "unexplained"]
    unexplained_usd = (unexplained["billed_usd"] - unexplained["predicted_usd"]).sum()
    return {
        "requests": len(validation),
        "sessions_scored": len(sessions),
        "within_share": (off <= TOLERANCE * validation["context_tokens"]).mean(),
        "median_session_error": errors.median(),
        "p90_session_error": errors.quantile(0.9),
        "total_error": validation["predicted_usd"].sum() / billed - 1,
        "unexplained_requests": len(unexplained),
        "unexplained_usd": unexplained_usd,
        "unexplained_share": unexplained_usd / billed,
    }
