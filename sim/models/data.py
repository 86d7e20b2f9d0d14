"""The YAML files of facts that ship with the code."""

from functools import cache
from importlib.resources import files
from typing import Any

import msgspec.yaml


@cache
def facts(name: str, package: str = "sim.models") -> Any:
    """Read one with PyYAML's C parser, which is ten times as fast as the one for users' files.

    It follows YAML 1.1, so these files must put quotes around words such as `off`.
    """
    return msgspec.yaml.decode(files(package).joinpath(f"{name}.yaml").read_bytes())
