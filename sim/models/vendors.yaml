# Cache and thinking rules of other vendors; prices and windows come from genai-prices.
# A model takes the first entry whose `match` fits its id. In a scenario, `cache: 5m` selects the
# vendor's default lifetime (`short`), and `cache: 1h` its longest (`long`).
- provider: openai
  match: ^gpt-(5\.[6-9]|[6-9])
  long_write_factor: 2.5
  profile:
    min_cacheable: 1024
    cache_rules: {short: 30m, long: 12h, lookback_blocks: null, lookback_calls: 80}
    source: OpenAI Prompt caching; openai 3.77.0; litellm 1.115.1 (12-hour price)
    checked: 2027-01-02
- provider: openai
  match: ""
  profile:
    min_cacheable: 1024
    keeps_thinking: false
    cache_rules: {short: 24h, long: 24h, lookback_blocks: null, step: 128, automatic: true, charges_writes: false}
    source: OpenAI Prompt caching; openai 3.77.0
    checked: 2027-01-02
    assumed:
      cache_rules: kept 24 hours, the default outside zero data retention
- provider: google
  match: ^gemini-[12]\.
  profile:
    min_cacheable: 2048
    cache_rules: &implicit {short: 5m, long: 5m, lookback_blocks: null, automatic: true, charges_writes: false}
    source: Gemini Context caching
    checked: 2027-01-02
    assumed: &best_effort
      cache_rules: implicit caching always hits within 5 minutes; the vendor guarantees no hit
- provider: google
  match: ^gemini
  profile:
    min_cacheable: 4096
    cache_rules: *implicit
    source: Gemini Context caching
    checked: 2027-01-02
    assumed: *best_effort
