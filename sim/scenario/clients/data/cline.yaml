title: Cline
version: core 0.2.2 (CLI 3.0.76)
read_on: "2027-01-02"
sources:
  - the compaction code, message builder and output limits in @cline/core, and the token estimate in @cline/shared
  - its source at 21cb8d2525, for the cache breakpoints and the extension's useAutoCondense
by_default: Caches for 5m. Compacts at 90% of the input limit, keeping 20k by its count. Cuts results to 8,000 characters, and file reads to 48,000.
approximated:
  - A summary of 4k is assumed. It allows 8,192.
  - Compaction is on, as in the CLI and the extension. In the SDK it is off until you enable it.
  - Where it knows no input limit for a model, it really compacts at 81% of the window.
  - It counts what it keeps at 3 characters a token. We convert with workload.chars_per_token.
  - Tools named read or read_* are taken to be its file reads.
  - It also blanks file reads that a later one supersedes, which a workload does not show.
settings:
  compaction.enabled: {type: flag, default: true, help: compactionEnabled in the CLI's global-settings.json}
  compaction.preserveRecentTokens: {type: amount, default: 20000, help: only in the SDK}
  CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS: {type: count, help: "8,000 if unset; once set, it limits file reads too"}
aliases: {useAutoCondense: compaction.enabled, compactionEnabled: compaction.enabled}
refused:
  we have modelled only its default, the agentic one: [compaction.strategy, compactionStrategy]
  it is code: [compaction.compact]
  a workload does not show which reads are superseded: [CLINE_MESSAGE_BUILDER_MIN_OUTDATED_REWRITE_BYTES]
  only single results can be cut: [CLINE_MESSAGE_BUILDER_MAX_TOTAL_TEXT_BYTES]
  "give the strategy's `compact: {model}`": [compaction.summarizer]
strategy:
  cache: 5m
  cap_results:
    max: =(CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS or 8000) / run.chars
    tools: >-
      =run.for_tools({
        'read read_*': ([CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS or 48000, 48000] | min) / run.chars,
        'run_commands bash shell search_codebase':
          ([CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS or 8000, 48000] | min) / run.chars})
  compact:
    - if: =compaction.enabled
      trigger: =0.9 * run.max_input
      keep: {tokens: =compaction.preserveRecentTokens * 3 / run.chars, messages: 1}
      summary: 4000
      summariser: {prompt: =450 / run.chars, max_result: =2000 / run.chars}
search:
  compaction.preserveRecentTokens: [5000, 10000, 20000, 30000, 50000]
  CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS: [8000, 32000, 50000, 100000]
paste: {language: json, into: the SDK's session configuration}
logs:
  places:
    - [$CLINE_SESSION_DATA_DIR, $CLINE_DATA_DIR/sessions, $CLINE_DIR/data/sessions, ~/.cline/data/sessions]
    - [$CLINE_DATA_DIR/tasks/*/ui_messages.json, $CLINE_DIR/data/tasks/*/ui_messages.json,
       ~/.cline/data/tasks/*/ui_messages.json]
    - [$XDG_CONFIG_HOME/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json,
       ~/.config/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json]
    - [$APPDATA/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json,
       ~/Library/Application Support/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json]
  never_logs: {"*/*.compaction.json": a copy of the messages that a compaction kept}
  levers:
    model: pass -m {model}
