title: pi
version: 1.11.0
read_on: "2027-01-02"
sources: [the settings documentation and compaction code in its npm packages]
by_default: Caches for 5m, with pings for 30m of a pause. Compacts 16k below the window, keeping 20k.
approximated:
  - A summary is 1.5k. Its summariser reads results cut to 2,000 characters.
  - Its tools' limit of 50 kB or 2,000 lines is taken as 50 kB.
settings:
  compaction.enabled: {type: flag, default: true}
  compaction.reserveTokens: {type: amount, default: 16384, help: it compacts this far below the window}
  compaction.keepRecentTokens: {type: amount, default: 20000}
  cacheWarming: {one_of: [idle, "off"], default: idle}
  PI_CACHE_RETENTION: {one_of: [short, long], default: short, help: long is 1h on Claude}
refused:
  give the scenario's `model`: [defaultModel]
  it changes what the model writes, so change the workload: [defaultThinkingLevel]
strategy:
  cache: ="1h" if PI_CACHE_RETENTION == "long" and not run.caches_itself else "5m"
  keep_alive: {if: =cacheWarming != "off", limit: 30m}
  cap_results: {max: =51200 / run.chars}
  compact:
    - if: =compaction.enabled
      trigger: =run.window - compaction.reserveTokens
      keep: {tokens: =compaction.keepRecentTokens * 4 / run.chars, messages: 1}
      summary: 1500
      summariser: {prompt: 500, max_result: =2000 / run.chars}
search:
  PI_CACHE_RETENTION: [short, long]
  compaction.reserveTokens: {sizes: {below_window: true}}
  compaction.keepRecentTokens: [5000, 10000, 20000, 30000, 50000]
  cacheWarming: [idle, "off"]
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
