# The programs that write logs: where each keeps them, and what its user can set.
# Sources, read on 2027-01-02: the code and bundled documentation of the version that each names.
#
# places:    each is a list of alternatives. The first whose variables are all set applies.
# settings:  for each lever, how to pull it, or how on each vendor's models. {trigger} is a prompt
#            size, {window} is that plus `reserve`, and {headroom} and {share} compare it with the
#            model's window.
# leaves:    what a compaction leaves, where the logs show none. `keeps_share` is of the trigger.
claude-code:
  title: Claude Code
  version: 2.1.358
  places:
    - [$CLAUDE_CONFIG_DIR/projects, ~/.claude/projects]
    - [$CLAUDE_CONFIG_DIR/projects, ~/.config/claude/projects]
  never_logs:
    "tool-results/*": the saved output of a tool
    "subagents/*.meta.json": a description of a sub-agent
  settings:
    cache_5m: {anthropic: 'set "promptCacheTtl": "5m" in settings.json'}
    cache_1h: {anthropic: 'set "promptCacheTtl": "1h" in settings.json'}
    cache_on: {anthropic: unset DISABLE_PROMPT_CACHING}
    cache_off: {anthropic: set DISABLE_PROMPT_CACHING=1}
    agents_cache: {anthropic: 'set "subagentPromptCacheTtl": "{lifetime}" in settings.json'}
    standard_speed: 'set "fastMode": false in settings.json'
    steady_prefix: >-
      connect MCP servers and choose the output style before the first prompt, and pass
      --exclude-dynamic-system-prompt-sections
    compact: 'set "autoCompactWindow": {window} in settings.json'
    model: pass --model {model}
    agents_model: set CLAUDE_CODE_SUBAGENT_MODEL={model}
  reserve: 33000
  least_window: 100000
  leaves: {summary: 4000, reattach: 7000}
codex:
  title: Codex CLI
  version: 0.177.4
  places:
    - [$CODEX_HOME/sessions, ~/.codex/sessions]
    - [$CODEX_HOME/archived_sessions, ~/.codex/archived_sessions]
  settings:
    standard_speed: set service_tier = "default" in config.toml
    compact: set model_auto_compact_token_limit = {trigger} in config.toml
    model: set model = "{model}" in config.toml
    agents_model: set agents.default_subagent_model = "{model}" in config.toml
  leaves: {summary: 4000, reattach: 0}
pi:
  title: pi
  version: 1.11.0
  places:
    - [$PI_CODING_AGENT_SESSION_DIR, $PI_CODING_AGENT_DIR/sessions, ~/.pi/agent/sessions]
  settings:
    cache_5m: {anthropic: unset PI_CACHE_RETENTION}
    cache_1h: {anthropic: set PI_CACHE_RETENTION=long}
    pings_off: 'set "cacheWarming": "off" in settings.json'
    compact: set compaction.reserveTokens to {headroom} in settings.json
    model: set defaultModel to {model} in settings.json
  leaves: {summary: 1500, reattach: 20000}
  reads_cache: false    # its summarising request has another prefix
opencode:
  title: OpenCode
  version: 1.19.5 and 2.2.5
  places:
    - [$XDG_DATA_HOME/opencode/opencode*.db, ~/.local/share/opencode/opencode*.db]
    - [$XDG_DATA_HOME/opencode/storage/message, ~/.local/share/opencode/storage/message]
    - [$OPENCODE_DB]
    - [$XDG_DATA_HOME/opencode/$OPENCODE_DB, ~/.local/share/opencode/$OPENCODE_DB]
  settings:
    cache_5m: &opencode_lifetime
      anthropic: >-
        set providers.anthropic.settings.cache.ttl to "{lifetime}" in opencode.json (in version 1,
        the ttl of the model's options.cacheControl)
    cache_1h: *opencode_lifetime
    pings: {anthropic: 'set "warming": {{"duration": "{minutes} minutes"}} in opencode.json, from version 2'}
    standard_speed: choose the model's id without -fast
    compact: >-
      set compaction.buffer to {headroom} in opencode.json (in version 1, compaction.reserved, with
      the model's limit.input set)
    model: set model to {model} in opencode.json
  ping_every: 4m
  leaves: {summary: 2000, reattach: 15000}
  reads_cache: false
gemini-cli:
  title: Gemini CLI
  version: 0.72.0
  places:
    - [$GEMINI_CLI_HOME/.gemini/tmp/*/chats, ~/.gemini/tmp/*/chats]
    - [$GEMINI_CLI_HOME/.cache/.gemini/tmp/*/chats, ~/.cache/.gemini/tmp/*/chats]
  settings:
    compact: set model.compressionThreshold to {share} in settings.json
    model: set model.name to {model} in settings.json
  leaves: {summary: 2000, reattach: 0}
  keeps_share: 0.3
  reads_cache: false
copilot-cli:
  title: Copilot CLI
  version: 1.0.102
  places:
    - [$COPILOT_HOME/session-state/*/events.jsonl, ~/.copilot/session-state/*/events.jsonl]
    - [$COPILOT_HOME/session-store.db, ~/.copilot/session-store.db]
  settings:
    standard_speed: choose the model's id without -fast
    compact: >-
      set the undocumented COPILOT_BACKGROUND_COMPACTION_THRESHOLD to {trigger} divided by the
      session's token limit
    model: pass --model {model}
  leaves: {summary: 2000, reattach: 0}
cline:
  title: Cline
  version: 3.0.76
  places:
    - [$CLINE_SESSION_DATA_DIR, $CLINE_DATA_DIR/sessions, $CLINE_DIR/data/sessions, ~/.cline/data/sessions]
    - [$CLINE_DATA_DIR/tasks/*/ui_messages.json, $CLINE_DIR/data/tasks/*/ui_messages.json,
       ~/.cline/data/tasks/*/ui_messages.json]
    - [$XDG_CONFIG_HOME/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json,
       ~/.config/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json]
    - [$APPDATA/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json,
       ~/Library/Application Support/*/User/globalStorage/saoudrizwan.claude-dev/tasks/*/ui_messages.json]
  never_logs: {"*/*.compaction.json": a copy of the messages that a compaction kept}
  settings:
    model: pass -m {model}
  leaves: {summary: 4000, reattach: 20000}
  reads_cache: false
openhands:
  title: OpenHands
  version: SDK 1.58.2
  places:
    - [$OPENHANDS_CONVERSATIONS_DIR/*/base_state.json,
       $OPENHANDS_PERSISTENCE_DIR/conversations/*/base_state.json,
       ~/.openhands/conversations/*/base_state.json]
  settings:
    cache_5m: {anthropic: set caching_prompt=True on the LLM}
    cache_off: {anthropic: set caching_prompt=False on the LLM}
    compact: set max_tokens={trigger} on the LLMSummarizingCondenser
    model: set the LLM's model to {model}
  leaves: {summary: 2000, reattach: 0}
  keeps_share: 0.5
  reads_cache: false
mini-swe-agent:
  title: mini-swe-agent
  version: 2.4.6
  places:
    - [$MSWEA_GLOBAL_CONFIG_DIR/*.traj.json, $XDG_CONFIG_HOME/mini-swe-agent/*.traj.json,
       ~/.config/mini-swe-agent/*.traj.json]
    - [$MSWEA_GLOBAL_CONFIG_DIR/*.traj.json, ~/Library/Application Support/mini-swe-agent/*.traj.json]
  settings:
    cache_5m: {anthropic: set model.set_cache_control to default_end}
    cache_off: {anthropic: set model.set_cache_control to null}
    model: pass -m {model}
  leaves: {summary: 3000, reattach: 0}
other:
  title: your code
  settings:
    cache_5m: &lifetime
      anthropic: set the ttl of cache_control to {lifetime}
      openai: set prompt_cache_options.ttl to {lifetime}
      other: set the cache's lifetime to {lifetime}
    cache_1h: *lifetime
    cache_off: {anthropic: send no cache_control}
    agents_cache:
      anthropic: in sub-agents, set the ttl of cache_control to {lifetime}
      openai: in sub-agents, set prompt_cache_options.ttl to {lifetime}
    pings:
      anthropic: resend the last request with max_tokens 0 {when}, for up to {limit} of a pause
    pings_off: send no pings
    standard_speed: {anthropic: 'leave out speed: "fast"', openai: set service_tier to default, google: leave out the priority tier}
    steady_prefix: >-
      keep the tools and the system prompt the same, and move whatever changes, such as a clock or
      a name, to the latest message
    compact: compact at {trigger} input tokens
    model: set the model to {model}
    agents_model: in sub-agents, set the model to {model}
  on_server: ', which compact_20260112 in context_management can do for you'
  leaves: {summary: 3000, reattach: 0}
