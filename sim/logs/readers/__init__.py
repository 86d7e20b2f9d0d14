"""One small reader for each log format. To add one, write a module and list it here."""

from typing import Protocol

from sim.logs.readers import (
    bedrock,
    claude_code,
    claude_stream,
    cline,
    codex,
    codex_stream,
    copilot_cli,
    gemini_cli,
    langfuse,
    litellm,
    mini_swe_agent,
    opencode,
    openhands,
    otel,
    pi,
    responses,
)
from sim.logs.readers.request import Chain
from sim.logs.sources.source import Record, Source


class Reader(Protocol):
    NAME: str
    CLIENT: str  # the id of the client that writes this format

    def claims(self, record: Record, /) -> bool:
        """Say whether a record near the top of a source shows it to be in this format."""

    def read(self, source: Source, /) -> list[Chain]:
        """Return the source's conversations, and note in `source.notes` what is left out."""


# The first to claim a record reads the source. What none claims is tried as a table.
READERS: tuple[Reader, ...] = (
    *(codex, codex_stream, pi, gemini_cli, copilot_cli, cline, opencode, openhands, mini_swe_agent),
    *(claude_stream, claude_code, litellm, bedrock, langfuse, otel, responses),
)
