"""The scenarios that come with ctxsim."""

from pathlib import Path


def presets() -> dict[str, Path]:
    """A wheel holds a copy of the repository's `scenarios` folder."""
    package = Path(__file__).parents[1]
    folder = package / "presets" if (package / "presets").is_dir() else package.parent / "scenarios"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
