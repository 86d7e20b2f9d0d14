title: OpenHands
version: SDK 1.58.2
read_on: "2027-01-02"
sources: [context/condenser/llm_summarizing_condenser.py, settings/model.py and llm/llm.py in openhands-sdk]
by_default: Caches for 5m. Past 240 events it summarises down to half of them. Cuts results to 50,000 characters.
approximated:
  - A summary is 2k, and its summariser reads up to 10,000 characters of each result.
  - An event is the system prompt, a message, a call or a result. A call's text counts as one more here.
  - The first events, which it keeps, are summarised with the rest.
settings:
  condenser.enabled: {type: flag, default: true}
  condenser.max_size: {type: count, default: 240, range: [20, 100000]}
  condenser.keep_first: {type: amount, default: 2}
  condenser.max_tokens: {type: count}
  caching_prompt: {type: flag, default: true}
aliases: {llm.caching_prompt: caching_prompt}
refused:
  "give the strategy's `compact: {model}`": [condenser.llm]
  give the strategy's `cache`: [prompt_cache_retention]
strategy:
  cache: ="5m" if caching_prompt or run.caches_itself else "off"
  messages_are: items
  cap_results: {max: =50000 / run.chars}
  compact:
    - if: =condenser.enabled
      trigger: {messages: =condenser.max_size}
      keep: {messages: "=[condenser.max_size // 2 - condenser.keep_first - 1, 1] | max"}
      summary: 2000
      summariser: {prompt: 700, max_result: =10000 / run.chars}
    - if: =condenser.enabled
      trigger: =[condenser.max_tokens or run.max_input, run.max_input] | min
      keep: {share: 50%, messages: 1}
      summary: 2000
      summariser: {prompt: 700, max_result: =10000 / run.chars}
search:
  condenser.max_size: [40, 60, 80, 120, 160, 240, 320, 480]
  condenser.max_tokens: {sizes: {}}
  caching_prompt: [true, false]
paste:
  language: python
  into: your agent's code
  template: |
    from openhands.sdk import Agent
    from openhands.sdk.context.condenser import LLMSummarizingCondenser

    llm = llm.model_copy(update={"caching_prompt": {{ caching_prompt }}})
    {% if condenser.enabled %}
    condenser = LLMSummarizingCondenser({{ arguments("condenser", "llm=llm", skip="enabled") }})
    {% endif %}
    agent = Agent(llm=llm, tools=tools{{ ", condenser=condenser" if condenser.enabled }})
logs:
  places:
    - [$OPENHANDS_CONVERSATIONS_DIR/*/base_state.json,
       $OPENHANDS_PERSISTENCE_DIR/conversations/*/base_state.json,
       ~/.openhands/conversations/*/base_state.json]
  levers:
    cache_5m: {anthropic: set caching_prompt=True on the LLM}
    cache_off: {anthropic: set caching_prompt=False on the LLM}
    compact: set max_tokens={trigger} on the LLMSummarizingCondenser
    model: set the LLM's model to {model}
