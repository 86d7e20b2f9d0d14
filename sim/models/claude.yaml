# Claude models. Prices are USD per million tokens.
# `source` names pages of the vendor's documentation (platform.claude.com/docs).
# `assumed` marks each figure that no page states; reports repeat those that a run uses.
# A key left out has its default in profile.py.

- name: claude-fable-5-2
  status: latest
  window: 1M
  max_output: 128k
  price: {input: 8, output: 40, cache_read: 0.2, cache_write_5m: 10, cache_write_1h: 16}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  fast_mode: 2
  speed: {output: 50}
  rate_limit_pool: fable-5.2
  source: What's new in Claude Fable 5.2; Prompt caching; Prefix checks on thinking blocks; Compaction on demand; Rate limits
  checked: 2027-01-02
  assumed:
    context_aware: not documented
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-mythos-5-2
  status: limited access
  window: 1M
  max_output: 128k
  price: {input: 8, output: 40, cache_read: 0.2, cache_write_5m: 10, cache_write_1h: 16}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  fast_mode: 2
  speed: {output: 50}
  rate_limit_pool: mythos-5.x
  source: What's new in Claude Fable 5.2; Prompt caching; Prefix checks on thinking blocks; Compaction on demand; Rate limits
  checked: 2027-01-02
  assumed:
    context_aware: not documented
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-opus-5-6
  status: latest
  window: 1M
  max_output: 128k
  price: {input: 4, output: 20, cache_read: 0.2, cache_write_5m: 5, cache_write_1h: 8}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  fast_mode: 2
  speed: {output: 65}
  rate_limit_pool: opus-5.6
  source: Claude Opus 5.6; What's new in Claude Opus 5.6; genai-prices 0.4.2
  checked: 2027-01-02
  assumed:
    min_cacheable: borrowed from claude-opus-5-5
    tool_prompt: borrowed from claude-opus-5-5
    fast_mode: listed only for Google Cloud, by genai-prices
    rate_limit_pool: limits borrowed from claude-opus-5-5

- name: claude-sonnet-5-6
  status: latest
  window: 1M
  max_output: 128k
  price: {input: 2, output: 10, cache_read: 0.1, cache_write_5m: 2.5, cache_write_1h: 4}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 80}
  rate_limit_pool: sonnet-5.6
  source: Claude Haiku 5.5 (comparison table); What's new in Claude Sonnet 5.6; genai-prices 0.4.2 (cache prices)
  checked: 2027-01-02
  assumed:
    min_cacheable: borrowed from claude-sonnet-5-5
    context_aware: not documented
    task_budgets: borrowed from claude-sonnet-5-5
    tool_prompt: borrowed from claude-sonnet-5-5
    rate_limit_pool: limits borrowed from claude-sonnet-5-5

- name: claude-haiku-5-5
  status: latest
  window: 1M
  max_output: 128k
  price: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write_5m: 0.125, cache_write_1h: 0.2}
  long_price: {above: 100k, input: 0.5, output: 2.5, cache_read: 0.05, cache_write_5m: 0.625, cache_write_1h: 1}
  min_cacheable: 512
  thinking_modes: [adaptive, "off"]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 160}
  rate_limit_pool: haiku-5.5
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    binds_thinking: as for accounts made from 2026-08-31

- name: claude-fable-5-1
  status: active
  window: 1M
  max_output: 128k
  price: {input: 10, output: 50, cache_read: 0.25, cache_write_5m: 12.5, cache_write_1h: 20}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 50}
  rate_limit_pool: fable-5.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    binds_thinking: as for accounts made from 2026-08-31
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-mythos-5-1
  status: limited access
  window: 1M
  max_output: 128k
  price: {input: 10, output: 50, cache_read: 0.25, cache_write_5m: 12.5, cache_write_1h: 20}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 50}
  rate_limit_pool: mythos-5.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-opus-5-5
  status: active
  window: 1M
  max_output: 128k
  price: {input: 4, output: 20, cache_read: 0.2, cache_write_5m: 5, cache_write_1h: 8}
  min_cacheable: 512
  thinking_modes: [adaptive]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  fast_mode: 2
  speed: {output: 65}
  rate_limit_pool: opus-5.5
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    binds_thinking: as for accounts made from 2026-08-31

- name: claude-sonnet-5-5
  status: active
  window: 1M
  max_output: 128k
  price: {input: 2, output: 10, cache_read: 0.1, cache_write_5m: 2.5, cache_write_1h: 4}
  min_cacheable: 512
  thinking_modes: [adaptive, "off"]
  binds_thinking: true
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 80}
  rate_limit_pool: sonnet-5.5
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    thinking_modes: off stands for between_tools, its lowest setting
    binds_thinking: as for accounts made from 2026-08-31

- name: claude-fable-5
  status: active
  window: 1M
  max_output: 128k
  price: {input: 10, output: 50, cache_read: 1, cache_write_5m: 12.5, cache_write_1h: 20}
  min_cacheable: 512
  thinking_modes: [adaptive]
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 50}
  rate_limit_pool: fable-5.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-mythos-5
  status: limited access
  window: 1M
  max_output: 128k
  price: {input: 10, output: 50, cache_read: 1, cache_write_5m: 12.5, cache_write_1h: 20}
  min_cacheable: 512
  thinking_modes: [adaptive]
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 50}
  rate_limit_pool: mythos-5.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-mythos-preview
  status: deprecated
  window: 1M
  max_output: 128k
  min_cacheable: 2048
  thinking_modes: [adaptive, manual]
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  speed: {output: 50}
  source: Context windows; Prompt caching; Troubleshooting thinking
  checked: 2027-01-02
  assumed:
    context_aware: not documented
    soft_overflow: as on other models of its time
    image_limit: borrowed from claude-mythos-5
    tool_prompt: borrowed from claude-opus-5-5

- name: claude-opus-5
  status: active
  window: 1M
  max_output: 128k
  price: {input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10}
  min_cacheable: 512
  thinking_modes: [adaptive, "off"]
  task_budgets: true
  us_only: true
  tool_prompt: 286
  tokenizer_ratio: 1.3
  fast_mode: 2
  speed: {output: 65}
  rate_limit_pool: opus-5
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-sonnet-5
  status: active
  window: 1M
  max_output: 128k
  price: {input: 2, output: 10, cache_read: 0.2, cache_write_5m: 2.5, cache_write_1h: 4}
  min_cacheable: 1024
  thinking_modes: [adaptive, "off"]
  context_aware: true
  us_only: true
  tool_prompt: 354
  tokenizer_ratio: 1.3
  speed: {output: 80}
  rate_limit_pool: sonnet-5
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-opus-4-8
  status: active
  window: 1M
  max_output: 128k
  price: {input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10}
  min_cacheable: 1024
  thinking_modes: [adaptive, "off"]
  task_budgets: true
  us_only: true
  tool_prompt: 290
  tokenizer_ratio: 1.3
  speed: {output: 65}
  rate_limit_pool: opus-4.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-opus-4-7
  status: active
  window: 1M
  max_output: 128k
  price: {input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10}
  min_cacheable: 2048
  thinking_modes: [adaptive, "off"]
  task_budgets: true
  us_only: true
  tool_prompt: 675
  tokenizer_ratio: 1.3
  speed: {output: 65}
  rate_limit_pool: opus-4.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-opus-4-6
  status: active
  window: 1M
  max_output: 128k
  price: {input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10}
  min_cacheable: 4096
  thinking_modes: [adaptive, manual, "off"]
  us_only: true
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 497
  tokenizer_ratio: 1.0
  speed: {output: 65}
  rate_limit_pool: opus-4.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02
  assumed:
    context_aware: not documented

- name: claude-sonnet-4-6
  status: active
  window: 1M
  max_output: 128k
  price: {input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6}
  min_cacheable: 1024
  thinking_modes: [adaptive, manual, "off"]
  context_aware: true
  us_only: true
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 497
  tokenizer_ratio: 1.0
  speed: {output: 80}
  rate_limit_pool: sonnet-4.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-opus-4-5-20251101
  aliases: [claude-opus-4-5]
  status: retires 2027-01-22
  window: 200k
  max_output: 64k
  price: {input: 5, output: 25, cache_read: 0.5, cache_write_5m: 6.25, cache_write_1h: 10}
  min_cacheable: 4096
  thinking_modes: [manual, "off"]
  server_compaction: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 496
  tokenizer_ratio: 1.0
  speed: {output: 65}
  rate_limit_pool: opus-4.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits; Python SDK 2.25.0
  checked: 2027-01-02
  assumed:
    context_aware: not documented

- name: claude-sonnet-4-5-20250929
  aliases: [claude-sonnet-4-5]
  status: retired 2026-11-30
  window: 200k
  max_output: 64k
  price: {input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6}
  min_cacheable: 1024
  thinking_modes: [manual, "off"]
  keeps_thinking: false
  context_aware: true
  server_compaction: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 496
  tokenizer_ratio: 1.0
  speed: {output: 80}
  rate_limit_pool: sonnet-4.x
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-haiku-4-5-20251001
  aliases: [claude-haiku-4-5]
  status: active
  window: 200k
  max_output: 64k
  price: {input: 1, output: 5, cache_read: 0.1, cache_write_5m: 1.25, cache_write_1h: 2}
  min_cacheable: 4096
  thinking_modes: [manual, "off"]
  keeps_thinking: false
  interleaves: false
  context_aware: true
  server_compaction: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 496
  tokenizer_ratio: 1.0
  speed: {output: 160}
  rate_limit_pool: haiku-4.5
  source: Pricing; Prompt caching; Context windows; Troubleshooting thinking; Rate limits
  checked: 2027-01-02

- name: claude-opus-4-1-20250805
  aliases: [claude-opus-4-1]
  status: retired 2026-08-05
  window: 200k
  max_output: 32k
  price: {input: 15, output: 75, cache_read: 1.5, cache_write_5m: 18.75, cache_write_1h: 30}
  min_cacheable: 1024
  thinking_modes: [manual, "off"]
  keeps_thinking: false
  server_compaction: false
  soft_overflow: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 313
  tokenizer_ratio: 1.0
  speed: {output: 65}
  source: Pricing; Prompt caching; Model deprecations; litellm 1.115.1 (max_output)
  checked: 2027-01-02
  assumed:
    context_aware: not documented

- name: claude-opus-4-20250514
  aliases: [claude-opus-4-0]
  status: retired 2026-06-15
  window: 200k
  max_output: 32k
  price: {input: 15, output: 75, cache_read: 1.5, cache_write_5m: 18.75, cache_write_1h: 30}
  min_cacheable: 1024
  thinking_modes: [manual, "off"]
  keeps_thinking: false
  server_compaction: false
  soft_overflow: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 313
  tokenizer_ratio: 1.0
  speed: {output: 65}
  source: Pricing; Prompt caching; Model deprecations; litellm 1.115.1 (max_output)
  checked: 2027-01-02
  assumed:
    context_aware: not documented

- name: claude-sonnet-4-20250514
  aliases: [claude-sonnet-4-0]
  status: retired 2026-06-15
  window: 200k
  max_output: 64k
  price: {input: 3, output: 15, cache_read: 0.3, cache_write_5m: 3.75, cache_write_1h: 6}
  min_cacheable: 1024
  thinking_modes: [manual, "off"]
  keeps_thinking: false
  server_compaction: false
  soft_overflow: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 313
  tokenizer_ratio: 1.0
  speed: {output: 80}
  source: Pricing; Prompt caching; Model deprecations; litellm 1.115.1 (max_output)
  checked: 2027-01-02
  assumed:
    context_aware: not documented

- name: claude-3-5-haiku-20241022
  aliases: [claude-3-5-haiku-latest]
  status: retired 2026-02-19
  window: 200k
  max_output: 8192
  price: {input: 0.8, output: 4, cache_read: 0.08, cache_write_5m: 1, cache_write_1h: 1.6}
  min_cacheable: 2048
  thinking_modes: ["off"]
  keeps_thinking: false
  interleaves: false
  server_compaction: false
  soft_overflow: false
  max_images: 100
  image_limit: {side: 1568, tokens: 1568}
  tool_prompt: 264
  tokenizer_ratio: 1.0
  speed: {output: 160}
  rate_limit_pool: haiku-3.5
  limits_reads: true
  source: Pricing; Prompt caching; Model deprecations; litellm 1.115.1 (max_output)
  checked: 2027-01-02
  assumed:
    context_aware: not documented
