title: OpenCode
version: 1.19.6
read_on: "2027-01-02"
sources: [SessionCompaction and Truncate in its npm binary (packages/opencode/src/session/compaction.ts)]
by_default: Caches for 5m. Compacts 32k below the window, or 20k below an input limit, keeping up to 15k. Cuts results to 50 kB.
approximated:
  - A summary of 2k is assumed.
  - It ignores compaction.reserved unless the model has a limit.input, which Claude and Gemini lack. If you give one, we assume that you set both.
  - Pruning spares the last two finished turns or the newest 40k, whichever is more. It really spares those turns and 40k before them.
  - Its limit of 2,000 lines on a result is left out.
settings:
  compaction.auto: {type: flag, default: true}
  compaction.prune: {type: flag, default: false, help: clears results beyond the newest 40k}
  compaction.reserved: {type: amount, help: it compacts this far below the model's limit.input}
  compaction.preserve_recent_tokens: {type: amount, help: "by default a quarter of the threshold, from 2k to 15k"}
  tool_output.max_bytes: {type: count, default: 51200}
  OPENCODE_DISABLE_AUTOCOMPACT: {type: flag, default: false}
  OPENCODE_DISABLE_PRUNE: {type: flag, default: false}
aliases: {compaction.buffer: compaction.reserved, compaction.keep.tokens: compaction.preserve_recent_tokens}
refused:
  what is kept cannot be limited by turns and tokens at once; use preserve_recent_tokens: [compaction.tail_turns]
  give the workload's `max_tokens`: [OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX]
  "give a cache lifetime as the strategy's `cache`, and limits in the scenario's `model`": [provider, providers]
  a workload has no lines; use max_bytes: [tool_output.max_lines]
  "give the strategy's `compact: {model}`": [agent.compaction.model]
  "it is from version 2; give the strategy's `keep_alive`": [warming]
  give the scenario's `model`: [model]
strategy:
  cache: 5m
  cap_results: {max: =tool_output.max_bytes / run.chars}
  clear_tool_uses:
    - if: =compaction.prune and not OPENCODE_DISABLE_PRUNE
      when: new_turn
      trigger: {history: =40000 * 4 / run.chars}
      keep: {tokens: =40000 * 4 / run.chars, turns: 3}  # the new turn is one of them
      clear_at_least: =20000 * 4 / run.chars
      exclude_tools: "=run.for_tools({'skill': true}) | list"
  compact:
    - if: =compaction.auto and not OPENCODE_DISABLE_AUTOCOMPACT
      trigger: >-
        =run.max_input - compaction.reserved if compaction.reserved is not none
        else run.max_input - ([run.max_output, 20000] | min) if run.max_input < run.window
        else run.window - ([run.max_output, 32000] | min)
      keep: >-
        =4 / run.chars * (compaction.preserve_recent_tokens if compaction.preserve_recent_tokens is not none
        else ([2000, 15000, (
          run.max_input - compaction.reserved if compaction.reserved is not none
          else run.max_input - ([run.max_output, 20000] | min) if run.max_input < run.window
          else run.window - ([run.max_output, 32000] | min)) // 4] | sort)[1])
      summary: 2000
      summariser: {prompt: =2000 / run.chars, max_result: =2000 / run.chars}
search:
  compaction.reserved: {sizes: {below_input: true}}
  compaction.preserve_recent_tokens: [2000, 5000, 10000, 15000, 25000]
  compaction.prune: [false, true]
paste: {language: json, into: "opencode.json (compaction.reserved needs the model's limit.input too)"}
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
