"""What is known about the clients that wrote some logs."""

from typing import Any

from sim.logs.reconstruct.growth import Requests
from sim.models import data


def clients_of(requests: Requests) -> list[dict[str, Any]]:
    """The entries of `clients.yaml` for these requests, the client that spent most first."""
    known = data.facts("clients", "sim.logs.reconstruct")
    spend = requests.table.groupby("client", observed=True)["cost_usd"].sum()
    names = (name if name in known else "other" for name in spend.nlargest(len(spend)).index)
    return [known[name] for name in dict.fromkeys(names)]


def compaction_facts(requests: Requests, has_sizes: bool) -> dict[str, Any]:
    """The settings of the main client's compaction, with its sizes unless the logs show those."""
    client = clients_of(requests)[0]
    leaves = {} if has_sizes else client["leaves"]
    return {**leaves, **({} if client.get("reads_cache", True) else {"reads_cache": False})}
