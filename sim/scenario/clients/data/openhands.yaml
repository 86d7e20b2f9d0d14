title: OpenHands
version: SDK 1.58.2
read_on: "2027-01-02"
sources:
  - context/condenser, event/llm_convertible, settings/model.py and llm in openhands-sdk
  - the limits of the terminal and the file editor in openhands-tools
by_default: Caches for 5m. Past 240 events it summarises down to half of them. Cuts results to 50,000 characters or fewer.
approximated:
  - The defaults are those of its settings. A bare Agent has no condenser, and default_condenser() has max_size 80 and keep_first 4.
  - A summary of 2k is assumed.
  - Its summariser reads 500 characters of each event. We cut only the results to that.
  - An event is the system prompt, a message, a call or a result. Calls made in parallel count as one here.
  - The first events, which it keeps, are summarised with the rest.
  - At a token limit it keeps half of the history. It really cuts the whole prompt to half of the limit.
settings:
  condenser.enabled: {type: flag, default: true}
  condenser.max_size: {type: count, default: 240, range: [20, 100000]}
  condenser.keep_first: {type: amount, default: 2}
  condenser.max_tokens: {type: count}
  caching_prompt: {type: flag, default: true}
aliases: {llm.caching_prompt: caching_prompt}
refused:
  "give the strategy's `compact: {model}`": [condenser.llm]
  give the strategy's `cache`: [prompt_cache_retention, llm.prompt_cache_retention]
  use condenser.max_tokens: [max_input_tokens, llm.max_input_tokens]
  use condenser.enabled: [condenser.condenser_kind]
  it matters only when a condensation fails:
    [condenser.minimum_progress, condenser.hard_context_reset_max_retries, condenser.hard_context_reset_context_scaling]
strategy:
  cache: ="5m" if caching_prompt or run.caches_itself else "off"
  messages_are: results
  cap_results:
    max: =50000 / run.chars
    tools: "=run.for_tools({'terminal bash shell': 30000 / run.chars, 'file_editor': 16000 / run.chars})"
  compact:
    - if: =condenser.enabled
      trigger: {messages: =condenser.max_size}
      keep:
        messages: >-
          =condenser.max_size // 2 - condenser.keep_first - 1 if condenser.max_size // 2 > condenser.keep_first + 1
          else run.refuse('keep_first must be at least 2 below half of max_size.')
      summary: 2000
      summariser: {prompt: =2080 / run.chars, max_result: =500 / run.chars}
    - if: =condenser.enabled
      trigger: =[condenser.max_tokens or run.max_input, run.max_input] | min
      keep: {share: 50%, messages: 1}
      summary: 2000
      summariser: {prompt: =2080 / run.chars, max_result: =500 / run.chars}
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
