title: Claude Code
version: 2.1.358
read_on: "2027-01-02"
sources:
  - the settings' names and descriptions in its binary, which the Agent SDK bundles too
  - its /context report and its requests to a mock API, for the window, the 33k and the lifetimes
  - users' reports in anthropics/claude-code issues 31806, 4002 and 31674, for the threshold and the limits on results
  - public logs of it, for the size of a summary and the cache loss (docs/validation.md)
by_default: Caches for 5m. Compacts 33k below the window. Swaps long results for a preview.
approximated:
  - It is closed source, so what it does is inferred from logs and others' reports.
  - It uses the model's whole window, except for 400k on Sonnet 5. If /context shows another, set autoCompactWindow.
  - A compaction leaves a 4k summary and 7k of reloaded files.
  - Idle compaction's conditions and the percentage's formula are second hand. Its compacting on a return to an expired cache is left out.
  - Only Bash's limit on a result is confirmed. Read's and MCP's 25k, other tools' 50,000 characters and the preview's 2,000 are second hand.
  - Where its cache variables disagree, which one wins is assumed.
  - It loses the cache for no visible reason, as often as in its public logs.
  - The cache lifetime is an API key's. A subscription has 1h for the main conversation by default.
settings:
  promptCacheTtl: {one_of: [5m, 1h], default: 5m}
  subagentPromptCacheTtl: {one_of: [5m, 1h], default: 5m}
  autoCompactEnabled: {type: flag, default: true}
  autoCompactWindow: {type: count, range: [100000, 10000000], help: it compacts 33k below this}
  idleCompaction: {type: flag, default: true, help: "at 200k or more, before a 1h cache expires"}
  bashOutputMaxChars: {type: count, default: 30000, range: [4000, 128000]}
  fastMode: {type: flag, default: false}
  CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: {type: count, range: [1, 100], help: it can only compact sooner}
  DISABLE_AUTO_COMPACT: {type: flag, default: false}
  DISABLE_PROMPT_CACHING: {type: flag, default: false}
  ENABLE_PROMPT_CACHING_1H: {type: flag, default: false, help: "1h, for sub-agents too"}
  FORCE_PROMPT_CACHING_5M: {type: flag, default: false}
  CLAUDE_CODE_MESSAGES_PROMPT_CACHE_TTL: {one_of: [5m], help: leaves 1h for the prefix alone}
  CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS: {type: count, default: 25000, help: for the tool named Read}
  MAX_MCP_OUTPUT_TOKENS: {type: count, default: 25000, help: for tools named mcp__*}
aliases:
  CLAUDE_CODE_AUTO_COMPACT_WINDOW: autoCompactWindow
  CLAUDE_CODE_PROMPT_CACHE_TTL: promptCacheTtl
  CLAUDE_CODE_SUBAGENT_PROMPT_CACHE_TTL: subagentPromptCacheTtl
  DISABLE_COMPACT: DISABLE_AUTO_COMPACT
refused:
  it does not set how much output the model sees, which bashOutputMaxChars does: [BASH_MAX_OUTPUT_LENGTH]
  give the values for the scenario's model at the top level: [modelSettings]
  give the window as autoCompactWindow: [CLAUDE_CODE_DISABLE_1M_CONTEXT, CLAUDE_CODE_MAX_CONTEXT_TOKENS]
  it is for one family of models; use DISABLE_PROMPT_CACHING:
    [DISABLE_PROMPT_CACHING_HAIKU, DISABLE_PROMPT_CACHING_SONNET, DISABLE_PROMPT_CACHING_OPUS,
     DISABLE_PROMPT_CACHING_FABLE, DISABLE_PROMPT_CACHING_MYTHOS]
  a summary is written only when it is needed: [precomputeCompactionEnabled]
  give the strategy's `tool_search`: [ENABLE_TOOL_SEARCH]
  give the workload's `max_tokens`: [CLAUDE_CODE_MAX_OUTPUT_TOKENS]
  "give the scenario's `model`, or the strategy's `agents: {model}`": [model, CLAUDE_CODE_SUBAGENT_MODEL]
  it changes what the model writes, so change the workload: [effortLevel, alwaysThinkingEnabled, MAX_THINKING_TOKENS, outputStyle]
strategy:
  cache: >-
    ='off' if DISABLE_PROMPT_CACHING else '5m' if FORCE_PROMPT_CACHING_5M
    else ('1h' if ENABLE_PROMPT_CACHING_1H else subagentPromptCacheTtl) if run.is_agent
    else '5m' if promptCacheTtl == '5m' and not ENABLE_PROMPT_CACHING_1H
    else {'prefix': '1h', 'history': '5m'} if CLAUDE_CODE_MESSAGES_PROMPT_CACHE_TTL else '1h'
  billing: ="fast" if fastMode and not run.is_agent else none
  cache_loss: {turn: 10%, step: 0.3%}
  cap_results:
    max: =50000 / run.chars
    preview: =2000 / run.chars
    tools: >-
      =run.for_tools({'bash powershell shell': bashOutputMaxChars / run.chars,
        'read read_*': CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS, 'mcp__*': MAX_MCP_OUTPUT_TOKENS})
  compact:
    - if: =autoCompactEnabled and not DISABLE_AUTO_COMPACT
      trigger: >-
        =[([autoCompactWindow or (400000 if run.model == 'claude-sonnet-5' else run.window), run.window] | min) - 33000,
          (([autoCompactWindow or (400000 if run.model == 'claude-sonnet-5' else run.window), run.window] | min) - 20000)
          * (CLAUDE_AUTOCOMPACT_PCT_OVERRIDE or 100) / 100] | min
      summary: 4000
      reattach: 7000
    - if: >-
        =autoCompactEnabled and not DISABLE_AUTO_COMPACT and idleCompaction
        and (promptCacheTtl == '1h' or ENABLE_PROMPT_CACHING_1H)
        and not (DISABLE_PROMPT_CACHING or FORCE_PROMPT_CACHING_5M or CLAUDE_CODE_MESSAGES_PROMPT_CACHE_TTL)
        and not run.is_agent and run.window > 200000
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
