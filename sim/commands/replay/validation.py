"""`validate`: predicting each logged request's cache read, without looking at it."""

import numpy as np
import pandas as pd

from sim.commands.replay.findings import ValidationScores, by_session
from sim.logs.billing.pricing import unit_prices
from sim.logs.reconstruct.sessions import LoggedSessions

TOLERANCE = 0.01  # of the prompt
LEAST_REQUESTS = 5  # for a session's error to count


def validation_table(logged: LoggedSessions) -> pd.DataFrame:
    """Tabulate predicted and logged reads. Costs are for input only."""
    requests, table = logged.billed, logged.billed.table
    rows = logged.builder.played_as_logged(logged.builder.blind_script())
    predicted, miss = rows["cache_read_tokens"], rows["cache_miss"]
    output_usd = requests["output_tokens"] * unit_prices(table, logged.tariffs)["output"]
    other_usd = output_usd + requests["fee_usd"]
    lost = predicted - requests["cache_read_tokens"] > TOLERANCE * requests.prompt
    miss[lost & miss.isna()] = "unexplained"
    return pd.DataFrame(
        {
            "session": table["session"].astype(str),
            "step": rows["step"].astype(np.int64),
            "context_tokens": requests.prompt,
            "cache_read_tokens": requests["cache_read_tokens"],
            "predicted_read_tokens": predicted,
            "billed_usd": requests["cost_usd"] - other_usd,
            "predicted_usd": rows["cost_usd"] - other_usd,
            "cache_miss": miss,
        }
    )


def scores(validation: pd.DataFrame) -> ValidationScores:
    off = (validation["predicted_read_tokens"] - validation["cache_read_tokens"]).abs()
    sessions = by_session(validation).query(f"requests >= {LEAST_REQUESTS}")
    errors = (sessions["predicted_usd"] / sessions["billed_usd"] - 1).abs()
    billed = validation["billed_usd"].sum() or np.nan
    unexplained = validation[validation["cache_miss"] == "unexplained"]
    unexplained_usd = (unexplained["billed_usd"] - unexplained["predicted_usd"]).sum()
    return ValidationScores(
        requests=len(validation),
        sessions_scored=len(sessions),
        within_share=(off <= TOLERANCE * validation["context_tokens"]).mean(),
        median_session_error=errors.median(),
        p90_session_error=errors.quantile(0.9),
        total_error=validation["predicted_usd"].sum() / billed - 1,
        unexplained_requests=len(unexplained),
        unexplained_usd=unexplained_usd,
        unexplained_share=unexplained_usd / billed,
    )
