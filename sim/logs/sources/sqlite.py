"""The tables of a SQLite file, which its owner may be writing to. We never write to it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sim.logs.sources.source import Hints, NotALog, Notes, Record, Rows
from sim.logs.sources.tables import Table

COMPANIONS = ("-wal", "-shm", "-journal")
TABLE_NAME = "(table)"  # the key that gives a table's name, beside its columns, in its opening


class SqliteTable(Table):
    def __init__(
        self, path: Path, hints: Hints, notes: Notes, database: sqlite3.Connection, name: str
    ) -> None:
        super().__init__(path, hints, notes)
        self._database, self.table_name = database, name

    def sibling(self, name: str) -> "SqliteTable":
        """Return another table of the same file. One that is absent has no rows."""
        return SqliteTable(self.path, self.hints, self.notes, self._database, name)

    def opening(self) -> Iterator[Record]:
        yield dict.fromkeys(self.header()) | {TABLE_NAME: self.table_name}

    def header(self) -> list[str]:
        names = self._database.execute("SELECT name FROM pragma_table_info(?)", [self.table_name])
        return [name for (name,) in names]

    def rows(self) -> Rows:
        if self.header():
            quoted = self.table_name.replace('"', '""')
            yield from enumerate(self._database.execute(f'SELECT * FROM "{quoted}"'), 1)


@contextmanager
def open_tables(
    path: Path, hints: Hints, notes: Notes, unpacked: Path
) -> Iterator[list[SqliteTable]]:
    real = unpacked.resolve()
    # Even a read-only connection would create the companions of a file that nobody has open.
    is_open = any(Path(f"{real}{ending}").exists() for ending in COMPANIONS)
    address = f"{real.as_uri()}?mode=ro{'' if is_open else '&immutable=1'}"
    ordinary = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database:
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("BEGIN")  # so that every table is read as it was at one moment
            names = database.execute(ordinary).fetchall()
            yield [SqliteTable(path, hints, notes, database, name) for (name,) in names]
    except (sqlite3.Error, UnicodeDecodeError) as error:
        is_locked = getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        raise NotALog("a locked database" if is_locked else "an unreadable database") from None
