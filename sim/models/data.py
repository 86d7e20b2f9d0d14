"""The YAML files of facts that ship with the code."""

from functools import cache
from importlib.resources import files
from typing import Any

from sim.base.documents import parse_yaml


@cache
def facts(name: str, package: str = "sim.models") -> Any:
    return parse_yaml(files(package).joinpath(f"{name}.yaml").read_bytes(), name)
