"""Writing a file that must not exist yet."""

from pathlib import Path

from sim.base.errors import InputError


def check_free(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path}: already there, and never overwritten. Name another with --out.")


def write_new(path: Path, text: str) -> None:
    check_free(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        try:
            file.write(text)
            file.flush()
        except OSError:  # remove it, since half a scenario could still run
            path.unlink()
            raise


def out_path(out: Path | None, name: str) -> Path:
    """Return the file that `--out` asks for. If that is a folder or is not given, use `name`."""
    if out is None:
        return Path(name)
    return out / name if out.is_dir() else out
