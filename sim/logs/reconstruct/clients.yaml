# What the user of each client can change, and the setting that does it.
# Sources: each client's documentation and public configuration examples, 2027-01-02.
claude-code:
  title: Claude Code
  cache: set promptCacheTtl (and subagentPromptCacheTtl) to {lifetime}
  compact: set autoCompactWindow, or CLAUDE_CODE_AUTO_COMPACT_WINDOW, to about {window}
  reserve: 33000        # it compacts this far below that window: at 167k of 200k, in public logs
  least_window: 100000
  leaves: {summary: 4000, reattach: 7000}
pi:
  title: pi
  cache: set PI_CACHE_RETENTION to {retention}
  compact: set compaction.reserveTokens to the model's window less {trigger}
  leaves: {summary: 1500, reattach: 20000}
  reads_cache: false    # its summarising call has another prefix
codex:
  title: Codex CLI
  compact: set model_auto_compact_token_limit to {trigger}
  leaves: {summary: 4000, reattach: 0}
other:
  title: your code
  cache: set the ttl of cache_control to {lifetime}
  compact: compact at {trigger} input tokens
  on_server: ', which compact_20260112 in context_management can do for you'
  leaves: {summary: 3000, reattach: 0}
