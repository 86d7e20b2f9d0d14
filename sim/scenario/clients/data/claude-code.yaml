title: Claude Code
version: 2.1.358
read_on: "2027-01-02"
sources:
  - the settings' names and descriptions in its binary, which the Agent SDK bundles too
  - anthropics/claude-code issue 31806, for the threshold (second hand)
  - public logs of it, for the size of a summary and the cache loss (docs/validation.md)
by_default: Caches for 5m. Compacts 33k below the window. Cuts long Bash and MCP results.
approximated:
  - It is closed source, so what it does is inferred from logs and others' reports.
  - A compaction leaves a 4k summary and 7k of reloaded files.
  - It loses the cache for no visible reason, as often as in its public logs.
  - The cache lifetime is an API key's. A subscription has 1h by default.
settings:
  promptCacheTtl: {one_of: [5m, 1h], default: 5m}
  subagentPromptCacheTtl: {one_of: [5m, 1h], default: 5m}
  autoCompactEnabled: {type: flag, default: true}
  autoCompactWindow: {type: count, range: [100000, 1000000], help: it compacts 33k below this}
  idleCompaction: {type: flag, default: true, help: "at 200k or more, before a 1h cache expires"}
  bashOutputMaxChars: {type: count, default: 30000}
  fastMode: {type: flag, default: false}
  CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: {type: count, range: [1, 100], help: it can only compact sooner}
  DISABLE_AUTO_COMPACT: {type: flag, default: false}
  DISABLE_PROMPT_CACHING: {type: flag, default: false}
  MAX_MCP_OUTPUT_TOKENS: {type: count, default: 25000, help: for tools named mcp__*}
aliases:
  CLAUDE_CODE_AUTO_COMPACT_WINDOW: autoCompactWindow
  CLAUDE_CODE_PROMPT_CACHE_TTL: promptCacheTtl
  CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL: subagentPromptCacheTtl
  BASH_MAX_OUTPUT_LENGTH: bashOutputMaxChars
refused:
  "give the scenario's `model`, or the strategy's `agents: {model}`": [model, CLAUDE_CODE_SUBAGENT_MODEL]
  it changes what the model writes, so change the workload: [effortLevel, alwaysThinkingEnabled, MAX_THINKING_TOKENS, outputStyle]
strategy:
  cache: >-
    ='off' if DISABLE_PROMPT_CACHING else subagentPromptCacheTtl if run.is_agent else promptCacheTtl
  billing: ="fast" if fastMode and not run.is_agent else none
  cache_loss: {turn: 10%, step: 0.3%}
  cap_results:
    max: 25000
    tools: "=run.for_tools({'bash shell': bashOutputMaxChars / run.chars, 'mcp__*': MAX_MCP_OUTPUT_TOKENS})"
  compact:
    - if: =autoCompactEnabled and not DISABLE_AUTO_COMPACT
      trigger: >-
        =[([autoCompactWindow or run.window, run.window] | min) - 33000,
          (([autoCompactWindow or run.window, run.window] | min) - 20000)
          * (CLAUDE_AUTOCOMPACT_PCT_OVERRIDE or 100) / 100] | min
      summary: 4000
      reattach: 7000
    - if: >-
        =autoCompactEnabled and not DISABLE_AUTO_COMPACT and idleCompaction
        and promptCacheTtl == '1h' and not run.is_agent and run.window > 200000
      when: idle
      trigger: 200000
      summary: 4000
      reattach: 7000
search:
  promptCacheTtl: [5m, 1h]
  autoCompactWindow: {sizes: {above: 33000}}
  idleCompaction: [true, false]
  subagentPromptCacheTtl: [5m, 1h]
paste: {language: json, into: settings.json, holds_variables: true}
logs:
  places:
    - [$CLAUDE_CONFIG_DIR/projects, ~/.claude/projects]
    - [$CLAUDE_CONFIG_DIR/projects, ~/.config/claude/projects]
  never_logs:
    "tool-results/*": the saved output of a tool
    "subagents/*.meta.json": a description of a sub-agent
  levers:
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
