title: Pydantic AI
version: 2.85.0
read_on: "2027-01-02"
sources: [caching.py, compaction_threshold.py and native_compaction.py in pydantic_ai/capabilities, and models/anthropic]
by_default: Nothing. There is no cache on Claude, and the history only grows.
approximated:
  - A summary is 3k.
  - A run really stops after 50 requests by default. We assume that you have lifted that.
  - The prompt is given as system_prompt. Given as instructions, it is sent again after each compaction.
  - The 273 tokens that it adds to the prompt on Sonnet 4.6 are left out.
optional: [Caching, CompactionThreshold, NativeCompaction, AnthropicCompaction]
settings:
  cache: {one_of: [true, "off", 5m, 30m, 1h, 12h], default: "off"}
  anthropic_cache: {one_of: [true, "off", 5m, 1h], help: the messages}
  anthropic_cache_instructions: {one_of: [true, "off", 5m, 1h], help: the tools and the system prompt}
  anthropic_context_management: {type: as_is, help: "the API's own object"}
  Caching.retention: {one_of: [5m, 30m, 1h, 12h], default: 5m}
  Caching.messages: {type: flag, default: true}
  CompactionThreshold.fraction: {type: share, default: 0.85}
  CompactionThreshold.tokens: {type: count}
  AnthropicCompaction.token_threshold: {type: count, default: 150000, range: [50000, 10000000]}
aliases: {anthropic_cache_messages: anthropic_cache}
refused:
  it is code: [history_processors, CompactionThreshold.capability, CompactionThreshold.fallback]
  "it is text; give the size of what it yields as `compact: {summary}`": [AnthropicCompaction.instructions]
  it hands control back to your code: [AnthropicCompaction.pause_after_compaction]
  the tools and the system prompt share a lifetime: [anthropic_cache_tool_definitions]
agents_share_settings: false
strategy:
  cache: >-
    ='5m' if run.caches_itself
    else {'prefix': anthropic_cache_instructions or 'off', 'history': anthropic_cache or 'off'}
      if anthropic_cache or anthropic_cache_instructions
    else {'prefix': '1h' if Caching.retention in ['1h', '12h'] else '5m',
          'history': 'off' if not Caching.messages else '1h' if Caching.retention in ['1h', '12h'] else '5m'}
      if Caching
    else 'off' if cache == 'off' else '1h' if cache in ['1h', '12h'] else '5m'
  context_management: >-
    =run.refuse('give the compaction inside anthropic_context_management, or only as a capability.')
    if anthropic_context_management and (NativeCompaction or AnthropicCompaction) else anthropic_context_management
  compact:
    - if: =NativeCompaction and run.compacts
      trigger: >-
        =(CompactionThreshold.tokens or run.window * CompactionThreshold.fraction) + 1
        if CompactionThreshold else run.max_input
      keep: {messages: 1}
      dropped_only: true
    - if: =AnthropicCompaction
      trigger: =AnthropicCompaction.token_threshold
search:
  Caching.retention: [5m, 1h]
  AnthropicCompaction.token_threshold: {sizes: {}}
  CompactionThreshold.tokens: {sizes: {}, with: {NativeCompaction: true}}
paste:
  language: python
  into: your agent's code
  template: |
    from pydantic_ai import Agent
    {% if Caching or CompactionThreshold or NativeCompaction %}
    from pydantic_ai.capabilities import Caching, CompactionThreshold, NativeCompaction
    {% endif %}
    {% if AnthropicCompaction %}
    from pydantic_ai.models.anthropic import AnthropicCompaction
    {% endif %}

    agent = Agent(
        f"anthropic:{model_id}",
        system_prompt=system_prompt,  # as instructions, it would be sent again after a compaction
        tools=tools,
        capabilities=[
    {% for name in ["Caching", "CompactionThreshold", "NativeCompaction", "AnthropicCompaction"] if given.get(name) %}
            {{ name }}({{ arguments(name) }}),
    {% endfor %}
        ],
    {% for name in given if name.islower() and "." not in name %}
    {% if loop.first %}
        model_settings={
    {% endif %}
            "{{ name }}": {{ false if given[name] == "off" else given[name] | python }},
    {% if loop.last %}
        },
    {% endif %}
    {% endfor %}
    )
