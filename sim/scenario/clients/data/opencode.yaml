title: OpenCode
version: 1.19.5
read_on: "2027-01-02"
sources: [SessionCompaction and Truncate in its npm binary (packages/opencode/src/session/compaction.ts)]
by_default: Caches for 5m. Compacts near the window, keeping up to 15k. Cuts results to 50 kB.
approximated:
  - A summary is 2k.
  - It compacts `reserved` below the model's input limit. With no such limit listed, it really leaves room for the largest output instead.
  - Pruning always spares the last two turns.
settings:
  compaction.auto: {type: flag, default: true}
  compaction.prune: {type: flag, default: false, help: clears results beyond the newest 40k}
  compaction.reserved: {type: amount, default: 20000}
  compaction.preserve_recent_tokens: {type: amount, default: 15000}
  tool_output.max_bytes: {type: count, default: 51200}
aliases: {compaction.buffer: compaction.reserved}
refused:
  a workload has no lines; use max_bytes: [tool_output.max_lines]
  "give the strategy's `compact: {model}`": [agent.compaction.model]
  "it is from version 2; give the strategy's `keep_alive`": [warming]
  give the scenario's `model`: [model]
strategy:
  cache: 5m
  cap_results: {max: =tool_output.max_bytes / run.chars}
  clear_tool_uses:
    - if: =compaction.prune
      when: new_turn
      trigger: {history: =40000 * 4 / run.chars}
      keep: {tokens: =40000 * 4 / run.chars, turns: 2}
      clear_at_least: =20000 * 4 / run.chars
      exclude_tools: "=run.for_tools({'skill': true}) | list"
  compact:
    - if: =compaction.auto
      trigger: =run.max_input - compaction.reserved
      keep: =compaction.preserve_recent_tokens * 4 / run.chars
      summary: 2000
      summariser: {prompt: 500, max_result: =2000 / run.chars}
search:
  compaction.reserved: {sizes: {below_input: true}}
  compaction.preserve_recent_tokens: [2000, 5000, 10000, 15000, 25000]
  compaction.prune: [false, true]
paste: {language: json, into: opencode.json}
logs:
  places:
    - [$XDG_DATA_HOME/opencode/opencode*.db, ~/.local/share/opencode/opencode*.db]
    - [$XDG_DATA_HOME/opencode/storage/message, ~/.local/share/opencode/storage/message]
    - [$OPENCODE_DB]
    - [$XDG_DATA_HOME/opencode/$OPENCODE_DB, ~/.local/share/opencode/$OPENCODE_DB]
  levers:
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
