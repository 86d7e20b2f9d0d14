"""From a file, a dict or a `Scenario`, with any overrides, to a checked `Scenario`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from reprlib import repr as short
from typing import Any

from sim.base.documents import Origin, read_yaml
from sim.base.errors import InputError, Problem
from sim.scenario.overrides import as_written, path_keys, with_changes, with_value
from sim.scenario.scaling import factor_of, is_factor, quantities, scaled
from sim.scenario.schema import Scenario

ScenarioLike = str | PathLike[str] | Mapping[str, Any] | Scenario


def _scales(path: str, value: Any) -> bool:
    return is_factor(value) and path.partition(".")[0] not in ("name", "uncertain")


@dataclass(frozen=True)
class Draft:
    """A scenario's keys as they were written, not yet checked."""

    data: dict[str, Any]
    origin: Origin
    folder: Path
    first_model: Any = None  # as written, where an override has since changed the model

    def changed(self, values: Mapping[str, Any], flag: str = "--set") -> "Draft":
        if not isinstance(values, Mapping):
            raise InputError(
                f"set: expected a dict such as {{'cache': '1h'}}, not {short(values)}."
            )
        draft = self
        # Factors come last, since they need a scenario that passes its checks.
        for path, value in sorted(values.items(), key=lambda pair: _scales(*pair)):
            setter = f"({flag} {path}={value if isinstance(value, str) else short(value)})"
            origin = replace(draft.origin, overridden={**draft.origin.overridden, path: setter})
            first_model = draft.first_model
            if path.partition(".")[0] == "model" and first_model is None:
                models = draft.data.get("model")
                first_model = models[0] if isinstance(models, list) and models else models
            with origin.located():
                if _scales(path, value):
                    data = draft._scaled(path, value, setter)
                else:
                    data = with_value(draft.data, path, value, may_add_names=flag == "--set")
            draft = Draft(data, origin, draft.folder, first_model)
        return draft

    def _scaled(self, path: str, factor: str, setter: str) -> dict[str, Any]:
        before = self.checked()
        try:
            after = scaled(before, path, factor_of(factor))
        except Problem as problem:
            place = f"{self.origin.name} {setter}".strip()
            raise InputError(f"{place}: {problem.with_path}") from None
        if "model" in path_keys(path):  # a built-in model is written as its id alone
            data = self.data
            for place, value in quantities(after, path).items():
                data = with_value(data, place, value, may_add_names=False)
            return data
        return dict(with_changes(self.data, before.written(), after.written()))

    def checked(self) -> Scenario:
        data, workload = self.data, self.data.get("workload")
        if self.first_model and isinstance(workload, dict) and "logs" not in workload:
            data = {**data, "workload": {"tokenizer": self.first_model, **workload}}
        with self.origin.located():
            scenario = Scenario.model_validate(data, context={"folder": self.folder})
        scenario._origin = self.origin
        return scenario


def draft_of(source: ScenarioLike) -> Draft:
    if isinstance(source, Scenario):
        return Draft(source.written(), source.origin, Path())
    if isinstance(source, Mapping):
        return Draft({key: as_written(value) for key, value in source.items()}, Origin(), Path())
    if not isinstance(source, str | PathLike):
        raise InputError(f"a scenario is a path, a dict or a Scenario, not {short(source)}.")
    path = Path(source).expanduser()
    data, origin = read_yaml(path)
    if not isinstance(data, dict):
        raise InputError(
            f"{path}:1: a scenario holds keys such as `model` and `workload`. "
            "`ctxsim init` writes one to start from."
        )
    return Draft({"name": path.stem or "scenario", **data}, origin, path.parent)


def load_scenario(source: ScenarioLike, overrides: Mapping[str, Any] | None = None) -> Scenario:
    """Read and check a scenario, without running it.

    Args:
        source: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        overrides: Keys to change, by path, as in `{"workload.requests": 200}`. A value such as
            `"2x"` scales a number or a whole distribution.
    """
    return draft_of(source).changed(overrides or {}).checked()
