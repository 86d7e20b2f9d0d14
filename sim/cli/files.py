"""The commands that write or list scenarios and models, and simulate no comparison."""

from pathlib import Path
from shlex import quote
from typing import Any

from sim.base.documents import Origin, dump_yaml
from sim.base.errors import InputError, suggestion
from sim.cli.output import print_json, print_sections

SCHEMA_FILE = "ctxsim.schema.json"


def presets() -> dict[str, Path]:
    """A wheel holds a copy of the repository's `scenarios` folder."""
    package = Path(__file__).parents[1]
    folder = package / "presets" if (package / "presets").is_dir() else package.parent / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def _check_free(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: already there, and never overwritten. Name another with --out.")


def _write_new(path: Path, text: str) -> None:
    _check_free(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        try:
            file.write(text)
            file.flush()
        except OSError:  # half a scenario could still run
            path.unlink()
            raise


def write_preset(name: str, out: Path | None, as_json: bool) -> None:
    from sim.scenario.json_schema import schema_text

    known, key = presets(), name.lower().removesuffix(".yaml")
    if key not in known:
        raise InputError(f"there is no preset {name!r}. {suggestion(name, known)}")
    path = out / f"{key}.yaml" if out and out.is_dir() else out or Path(f"{key}.yaml")
    _write_new(path, known[key].read_text("utf-8"))
    if not (schema := path.with_name(SCHEMA_FILE)).exists():
        _write_new(schema, schema_text())
    if as_json:
        print_json({"scenario": str(path), "schema": str(schema)})
    else:
        print(
            f"Wrote {path}. Edit it, then: ctxsim {'plan' if key == 'fleet' else 'run'} "
            f"{quote(str(path))}"
        )


def write_fit(logs: list[Path], out: Path, as_json: bool, **options: Any) -> None:
    from sim.api import fit_with_facts
    from sim.cli.progress import ProgressBar
    from sim.report.pages import fit

    _check_free(out)
    with ProgressBar() as progress:
        fitted = fit_with_facts(logs, progress=progress, **options)
    _write_new(out, fit.scenario_text(fitted.data, fitted.facts))
    if as_json:
        print_json({"command": "fit", "scenario": str(out), **fitted.facts})
    else:
        print_sections(fit.page(fitted.facts))
        print(f"Wrote {out}. Next: ctxsim optimize {quote(str(out))}")


def list_models(name: str | None, as_json: bool) -> None:
    from sim.models.catalog import built_in, resolve
    from sim.report.model_list import page

    with Origin().located():
        models = resolve(name, Path()) if name else list(built_in().values())
    figures = [model.model_dump(exclude_none=True) for model in models]
    if as_json:
        print_json({"models": figures})
    elif name:
        print(dump_yaml(figures, width=80), end="")
    else:
        print_sections(page(models))
