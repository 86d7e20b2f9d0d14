"""One small reader for each log format.

A JSON reader has `NAME`, `claims(record)` for a record near the top of a file, and `read(source)`.
"""

from sim.logs.readers import claude_code, codex, mini_swe_agent, otel, pi, responses

JSON_READERS = (codex, pi, mini_swe_agent, otel, claude_code, responses)
