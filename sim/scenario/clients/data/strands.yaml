title: Strands
version: 1.72.0
read_on: "2027-01-02"
sources: [agent/conversation_manager, _context_manager/context_manager.py and models/bedrock.py in strands-agents]
by_default: No cache. After each turn it drops all but the newest 40 messages.
approximated:
  - A summary is 1k.
  - On an overflow it drops the oldest messages. It really cuts the oldest results first.
  - Where it summarises only on an overflow, we do so just before one.
optional: [CacheConfig, SlidingWindowConversationManager, SummarizingConversationManager]
settings:
  CacheConfig.ttl: {one_of: [5m, 1h], default: 5m}
  CacheConfig.system_prompt_ttl: {one_of: [5m, 1h, "off", true], default: true}
  CacheConfig.messages_ttl: {one_of: [5m, 1h, "off"]}
  SlidingWindowConversationManager.window_size: {type: count, default: 40}
  SlidingWindowConversationManager.per_turn: {type: flag, default: false, help: trim before every request}
  SlidingWindowConversationManager.pin_first: {type: amount, range: [0, 1]}
  SummarizingConversationManager.summary_ratio: {type: share, default: 0.3, range: [0.1, 0.8]}
  SummarizingConversationManager.preserve_recent_messages: {type: amount, default: 10}
  SummarizingConversationManager.proactive_compression.compression_threshold: {type: share}
  context_manager: {one_of: [auto], help: previews results over 1.5k and summarises at 85%}
refused:
  it is code or text: [SummarizingConversationManager.summarization_agent, SummarizingConversationManager.summarization_system_prompt]
  a summary replaces the first message too: [SummarizingConversationManager.pin_first]
  it matters only on an overflow, where we drop messages: [SlidingWindowConversationManager.should_truncate_results]
  "its one cut for each request has no equal here; use per_turn": [SlidingWindowConversationManager.proactive_compression]
  the tools and the system prompt share a lifetime: [CacheConfig.tools_ttl]
agents_share_settings: false
strategy:
  messages_are: api
  cache: >-
    ='5m' if run.caches_itself else 'off' if not CacheConfig else {
      'prefix': CacheConfig.ttl if CacheConfig.system_prompt_ttl is true else CacheConfig.system_prompt_ttl,
      'history': CacheConfig.messages_ttl or ('5m' if CacheConfig.system_prompt_ttl == '5m' else CacheConfig.ttl)}
  adds_prefix: =1408 / run.chars if context_manager else none
  cap_results: {if: =context_manager, max: =6000 / run.chars, preview: =3088 / run.chars}
  fifo:
    - if: >-
        =run.refuse('an agent has one manager of its conversation; give only one.')
        if [SlidingWindowConversationManager, SummarizingConversationManager, context_manager] | select | list | length > 1
        else not (SummarizingConversationManager or context_manager)
      when: new_turn
      whole_turns: true
      keep_first: =true if SlidingWindowConversationManager.pin_first else false
      # It trims before the user's new message is added, and pins on top of the window.
      trigger: {messages: =(SlidingWindowConversationManager.window_size or 40) + 1}
      target:
        messages: =(SlidingWindowConversationManager.window_size or 40) + 1 + (SlidingWindowConversationManager.pin_first or 0)
    - if: =SlidingWindowConversationManager.per_turn
      whole_turns: true
      keep_first: =true if SlidingWindowConversationManager.pin_first else false
      trigger: {messages: =SlidingWindowConversationManager.window_size}
      target:
        messages: =SlidingWindowConversationManager.window_size + (SlidingWindowConversationManager.pin_first or 0)
    - if: =not (SummarizingConversationManager or context_manager)
      trigger: =run.max_input - 4096
      keep_first: false
  compact:
    - if: =SummarizingConversationManager
      trigger: =run.max_input * (SummarizingConversationManager.proactive_compression.compression_threshold or 0.98)
      keep:
        message_share: =(100 - 100 * SummarizingConversationManager.summary_ratio) ~ "%"
        messages: =[SummarizingConversationManager.preserve_recent_messages - 1, 0] | max  # it rounds down
      summary: 1000
      summariser: {prompt: =1120 / run.chars, writes_cache: true}
    - if: =context_manager
      trigger: 85%
      keep: {messages: 4}
      dropped_only: true
      summary: 1000
search:
  CacheConfig.ttl: [5m, 1h]
  SlidingWindowConversationManager.window_size: [10, 20, 30, 40, 60, 80, 120, 200, 400]
  SlidingWindowConversationManager.per_turn: [false, true]
  SummarizingConversationManager.proactive_compression.compression_threshold: {sizes: {of_window: true}}
  SummarizingConversationManager.summary_ratio: [0.3, 0.5, 0.65, 0.8]
  SummarizingConversationManager.preserve_recent_messages: [4, 10, 20]
paste:
  language: python
  into: your agent's code
  template: |
    from strands import Agent
    {% if SlidingWindowConversationManager %}
    from strands.agent.conversation_manager import SlidingWindowConversationManager
    {% elif SummarizingConversationManager %}
    from strands.agent.conversation_manager import SummarizingConversationManager
    {% endif %}
    from strands.models import BedrockModel{{ ", CacheConfig" if CacheConfig }}

    agent = Agent(
        model=BedrockModel(model_id=model_id{{ ", cache_config=CacheConfig(" ~ arguments("CacheConfig") | replace('"off"', "False") ~ ")" if CacheConfig }}),
        tools=tools,
        system_prompt=system_prompt,
    {% if SlidingWindowConversationManager %}
        conversation_manager=SlidingWindowConversationManager({{ arguments("SlidingWindowConversationManager") }}),
    {% elif SummarizingConversationManager %}
        conversation_manager=SummarizingConversationManager(
        {% if arguments("SummarizingConversationManager") %}
            {{ arguments("SummarizingConversationManager") }},
        {% endif %}
        {% if SummarizingConversationManager.proactive_compression.compression_threshold %}
            proactive_compression={{ SummarizingConversationManager.proactive_compression | python }},
        {% endif %}
        ),
    {% elif context_manager %}
        context_manager="auto",
    {% endif %}
    )
