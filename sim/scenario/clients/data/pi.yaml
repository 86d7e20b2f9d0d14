title: pi
version: 1.11.0
read_on: "2027-01-02"
sources:
  - docs/settings.md, and the compaction, truncation and cache-warming code in pi-coding-agent and pi-ai
by_default: Caches for 5m. Compacts 16k below the window, keeping 20k. Cuts results to 50 kB.
approximated:
  - A summary of 1.5k is assumed. Where it cuts into a turn, it really makes a second summarising call.
  - Its tools' limit of 50 kB or 2,000 lines is taken as 50 kB.
  - "Its pings on Claude are left out. In a pause it sends them for up to 30m, but only for a large prompt: over 230k at $3 a million tokens. For such sessions, add `keep_alive: 30m`."
  - It also pings through a slow tool call, for up to 1h and from about 16k at that price.
settings:
  compaction.enabled: {type: flag, default: true}
  compaction.reserveTokens: {type: amount, default: 16384, help: it compacts this far below the window}
  compaction.keepRecentTokens: {type: amount, default: 20000}
  PI_CACHE_RETENTION: {one_of: [short, long], default: short, help: long is 1h on Claude}
refused:
  whether it pings depends on the prompt's size and price; give the strategy's `keep_alive`: [cacheWarming]
  give the values for the scenario's model directly under compaction: [compaction.modelOverrides]
  give the scenario's `model`: [defaultModel]
  it changes what the model writes, so change the workload: [defaultThinkingLevel]
strategy:
  cache: ="1h" if PI_CACHE_RETENTION == "long" and not run.caches_itself else "5m"
  cap_results: {max: =51200 / run.chars}
  compact:
    - if: =compaction.enabled
      trigger: =run.window - compaction.reserveTokens
      keep: {tokens: =compaction.keepRecentTokens * 4 / run.chars, messages: 1}
      summary: 1500
      summariser: {prompt: =1200 / run.chars, max_result: =2000 / run.chars}
search:
  PI_CACHE_RETENTION: [short, long]
  compaction.reserveTokens: {sizes: {below_window: true}}
  compaction.keepRecentTokens: [5000, 10000, 20000, 30000, 50000]
paste: {language: json, into: settings.json}
logs:
  places:
    - [$PI_CODING_AGENT_SESSION_DIR, $PI_CODING_AGENT_DIR/sessions, ~/.pi/agent/sessions]
  levers:
    cache_5m: {anthropic: unset PI_CACHE_RETENTION}
    cache_1h: {anthropic: set PI_CACHE_RETENTION=long}
    pings_off: 'set "cacheWarming": "off" in settings.json'
    compact: set compaction.reserveTokens to {headroom} in settings.json
    model: set defaultModel to {model} in settings.json
