title: Cline
version: 21cb8d2525 (2026-08-22)
read_on: "2027-01-02"
sources:
  - compaction.ts, compaction-shared.ts and agentic-compaction.ts in sdk/packages/core/src/extensions/context
  - sdk/packages/core/src/session/services/message-builder.ts
by_default: Caches for 5m. Compacts at 90% of the input limit, keeping 20k. Cuts results to 8,000 characters.
approximated:
  - A summary is 4k, which is the most that it allows.
  - Tools named read or read_* get the 50,000 characters that it allows for a file.
  - It also blanks file reads that a later one supersedes, which a workload does not show.
settings:
  compaction.enabled: {type: flag, default: true}
  compaction.preserveRecentTokens: {type: amount, default: 20000}
  CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS: {type: count, default: 8000}
aliases: {useAutoCondense: compaction.enabled}
refused:
  we have modelled only its default, the agentic one: [compaction.strategy]
  "give the strategy's `compact: {model}`": [compaction.summarizer]
strategy:
  cache: 5m
  cap_results:
    max: =CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS / run.chars
    tools: "=run.for_tools({'read read_*': 50000 / run.chars})"
  compact:
    - if: =compaction.enabled
      trigger: =0.9 * run.max_input
      keep: {tokens: =compaction.preserveRecentTokens * 4 / run.chars, messages: 1}
      summary: 4000
      summariser: {prompt: 500, max_result: =2000 / run.chars}
search:
  compaction.preserveRecentTokens: [5000, 10000, 20000, 30000, 50000]
  CLINE_MESSAGE_BUILDER_MAX_TOOL_RESULT_CHARS: [8000, 32000, 50000, 100000]
paste: {language: json, into: the SDK's configuration}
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
