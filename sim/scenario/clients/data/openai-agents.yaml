title: OpenAI Agents SDK
version: 0.30.0
read_on: "2027-01-02"
sources: [memory/session_settings.py, memory/openai_responses_compaction_session.py, extensions/tool_output_trimmer.py and model_settings.py in openai-agents]
usual_model: gpt-5.6-sol
by_default: Nothing. It relies on the vendor's cache, and the history only grows.
approximated:
  - A run really stops after max_turns requests, 10 by default. We assume that you have lifted that.
  - A limit drops whole steps, where it can really drop part of one.
  - The trimmer shortens every old result that is longer than its preview.
  - A summary is 2k, including the user's messages that the API keeps. OpenAI does not publish how it bills one.
  - The compaction session's last compaction, after the last turn, is left out.
optional: [ToolOutputTrimmer, OpenAIResponsesCompactionSession]
settings:
  SessionSettings.limit: {type: count, help: items kept at the start of a turn}
  ToolOutputTrimmer.recent_turns: {type: count, default: 2}
  ToolOutputTrimmer.max_output_chars: {type: count, default: 500, range: [1, 2000]}
  ToolOutputTrimmer.preview_chars: {type: amount, default: 200}
  ToolOutputTrimmer.trimmable_tools: {type: names}
  OpenAIResponsesCompactionSession.model: {type: text, default: gpt-6-luna}
  ModelSettings.context_management: {type: as_is, help: "[{type: compaction, compact_threshold: N}]"}
  ModelSettings.truncation: {one_of: [auto, disabled], default: disabled}
  ModelSettings.prompt_cache_options.ttl: {one_of: [30m, 12h], default: 30m}
  ModelSettings.prompt_cache_retention: {one_of: [in_memory, 24h], default: in_memory}
refused:
  it is code: [OpenAIResponsesCompactionSession.should_trigger_compaction, RunConfig.call_model_input_filter, RunConfig.session_input_callback]
  both modes send the same history: [OpenAIResponsesCompactionSession.compaction_mode]
  we place the cache's breakpoints ourselves: [ModelSettings.prompt_cache_options.mode]
  every session runs to the end of its script, so cap workload.steps instead: [max_turns]
agents_share_settings: false
strategy:
  messages_are: items
  cache: >-
    ='off' if not run.caches_itself else '1h'
    if ModelSettings.prompt_cache_options.ttl == '12h' or ModelSettings.prompt_cache_retention == '24h' else '5m'
  clear_tool_uses:
    - if: =ToolOutputTrimmer
      stateless: true
      trigger: {history: 0}
      keep: {turns: =ToolOutputTrimmer.recent_turns}
      placeholder: =(ToolOutputTrimmer.preview_chars + 60) / run.chars
      exclude_tools: >-
        =run.tools | reject('in', ToolOutputTrimmer.trimmable_tools or run.tools) | list
  fifo:
    - {if: =SessionSettings.limit, when: new_turn, trigger: {messages: =SessionSettings.limit + 1}, keep_first: false}
    - {if: =ModelSettings.truncation == "auto", trigger: =run.max_input - 4096, keep_first: false}
  compact:
    - if: >-
        =run.refuse('with a limit or a trimmer, the compaction session sees a history that we cannot model.')
        if OpenAIResponsesCompactionSession and (SessionSettings.limit or ToolOutputTrimmer)
        else OpenAIResponsesCompactionSession
      when: new_turn
      trigger: {messages: 13}  # 10 items, two messages of the user's and a summary
      keep: {messages: 1}
      summary: 2000
      model: =OpenAIResponsesCompactionSession.model
      summariser: {prompt: 1}
    - for: =ModelSettings.context_management
      trigger: =each.compact_threshold or run.refuse("each item of context_management needs a compact_threshold.")
      summary: 2000
search:
  ModelSettings.prompt_cache_options.ttl: [30m, 12h]
  ModelSettings.context_management: {sizes: {within: [{type: compaction, compact_threshold: =size}]}}
  ToolOutputTrimmer.recent_turns: [2, 3, 5, 8]
  SessionSettings.limit: [20, 40, 80, 160]
paste:
  language: python
  into: your agent's code; pass run_config and session to Runner.run
  template: |
    from agents import Agent, ModelSettings, RunConfig, SQLiteSession
    {% if ToolOutputTrimmer %}
    from agents.extensions import ToolOutputTrimmer
    {% endif %}
    {% if OpenAIResponsesCompactionSession %}
    from agents.memory import OpenAIResponsesCompactionSession
    {% elif SessionSettings.limit %}
    from agents.memory import SessionSettings
    {% endif %}

    model_settings = ModelSettings(
    {% if arguments("ModelSettings") %}
        {{ arguments("ModelSettings") }},
    {% endif %}
    {% if "ModelSettings.prompt_cache_options.ttl" in given %}
        prompt_cache_options={{ ModelSettings.prompt_cache_options | python }},
    {% endif %}
    )
    agent = Agent(
        "agent", model=model_id, instructions=system_prompt, tools=tools, model_settings=model_settings
    )
    run_config = RunConfig(
    {% if SessionSettings.limit %}
        session_settings=SessionSettings({{ arguments("SessionSettings") }}),
    {% endif %}
    {% if ToolOutputTrimmer %}
        call_model_input_filter=ToolOutputTrimmer({{ arguments("ToolOutputTrimmer") }}),
    {% endif %}
    )
    session = SQLiteSession("conversation")  # or the one that you already use
    {% if OpenAIResponsesCompactionSession %}
    session = OpenAIResponsesCompactionSession({{ arguments("OpenAIResponsesCompactionSession", '"conversation"', "session") }})
    {% endif %}
