"""The YAML files beside this one."""

from functools import cache
from importlib.resources import files
from typing import Any

from sim.base.documents import parse_yaml


@cache
def facts(name: str) -> Any:
    return parse_yaml(files(__package__).joinpath(f"{name}.yaml").read_bytes(), name)
