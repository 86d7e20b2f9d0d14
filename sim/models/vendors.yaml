# Rules of other vendors' models; prices and windows come from genai-prices. Every entry whose
# `match` fits a model's id applies, the later over the earlier. In a scenario, `cache: 5m` selects
# the vendor's default lifetime (`short`), and `cache: 1h` its longest (`long`).
# `provider` is the maker of a closed model, and the seller of an open one.
- provider: openai
  match: ""
  latest: [gpt-6.3-astra, gpt-6.2-sol, gpt-6.1-terra, gpt-6-luna]   # of each family
  profile:
    min_cacheable: 1024
    tokenizer_ratio: 0.85   # o200k_base against Claude 4.6's tokenizer; see docs/vendors.md
    keeps_thinking: false
    limits_reads: true
    cache_rules: {short: 5m, long: 5m, lookback_blocks: null, step: 128, automatic: true, charges_writes: false}
    source: OpenAI Prompt caching, Rate limits and model pages; openai 3.77.0
    checked: 2027-01-02
    assumed:
      cache_rules: kept 5 minutes; the vendor says 5 to 10
      max_output: not listed
- provider: openai
  match: ^gpt-(4\.1|5)
  profile:
    cache_rules: {short: 30m, long: 30m, lookback_blocks: null, step: 128, automatic: true, charges_writes: false}
    assumed:
      cache_rules: kept 30 minutes, which the vendor says is typical of its "24h" retention
      max_output: not listed
- provider: openai
  match: ^gpt-(?!5\.3$)[5-9]      # gpt-5.3 is a chat model with a 128k window
  max_input_by_window: {400000: 272000, 1050000: 922000}
  profile:
    max_output: 128k
    assumed:
      cache_rules: kept 30 minutes, which the vendor says is typical of its "24h" retention
- provider: openai
  match: ^gpt-(5\.[2-9]|[6-9])
  compacts_on: [openai, azure]    # assumed; we found no list of models
  profile: {}
- provider: openai
  match: ^gpt-(5\.[6-9]|[6-9])
  long_write_factor: 2.5
  profile:
    keeps_thinking: true
    cache_rules: {short: 30m, long: 12h, lookback_blocks: null, lookback_calls: 80}
    source: OpenAI Prompt caching, Rate limits and model pages; openai 3.77.0; litellm 1.115.1 (12-hour price)
    assumed: {}
- provider: google
  match: ""
  latest: [gemini-4-carbon, gemini-3.8-flash, gemini-3.5-flash-lite]
  profile:
    min_cacheable: 4096
    limits_reads: true
    cache_rules: {short: 5m, long: 5m, lookback_blocks: null, automatic: true, charges_writes: false, best_effort: true}
    source: Gemini Context caching
    checked: 2027-01-02
    assumed:
      cache_rules: implicit caching always hits within 5 minutes; the vendor guarantees no hit
      limits_reads: cached tokens count toward limits; the vendor says so of explicit caches
      max_output: not listed
- provider: google
  match: ^gemini-[12]\.
  profile: {min_cacheable: 2048}
- provider: google
  match: ^gemini-(2\.5|[3-9])
  profile:
    fast_mode: 1.8
    flex: 0.5
    source: Gemini Context caching; litellm 1.115.1 and the notes of genai-prices 0.4.2 (service tiers)
- provider: anthropic     # a Claude model that claude.yaml lacks
  match: ""
  long_write_factor: 2
  profile:
    keeps_thinking: false
    source: Prompt caching (platform.claude.com/docs)
    assumed:
      min_cacheable: the usual minimum
      max_output: not listed
- provider: deepseek
  match: ""
  profile:
    min_cacheable: 64
    cache_rules: {short: 1h, long: 1h, lookback_blocks: null, automatic: true, charges_writes: false, best_effort: true}
    source: DeepSeek Context caching (api-docs.deepseek.com/guides/kv_cache)
    assumed:
      cache_rules: kept an hour, as no lifetime is published; output is cached too, which we leave out
      min_cacheable: not published
      max_output: not listed
- provider: other
  match: ""
  writes_as_listed: true    # writes have a fee only if one is listed
  profile:
    cache_rules: {short: 5m, long: 5m, lookback_blocks: null, automatic: true, best_effort: true}
    source: no cache rules of this provider were read
    assumed:
      cache_rules: an automatic prefix cache from 1,024 tokens that always hits within 5 minutes
      max_output: not listed
