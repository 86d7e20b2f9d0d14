title: LangChain
version: 1.7.1, with langchain-anthropic 1.9.3
read_on: "2027-01-02"
sources:
  - summarization.py and context_editing.py in langchain/agents/middleware
  - langchain_anthropic/middleware/prompt_caching.py
by_default: Nothing. Without middleware there is no cache on Claude, and the history only grows.
approximated:
  - A summary is 1k.
  - It counts tokens by length, at 4 characters for clearing and 3.3 for summarising. We convert with workload.chars_per_token.
  - Cleared tool inputs count toward clear_at_least, which they do not really.
optional: [AnthropicPromptCachingMiddleware, ContextEditingMiddleware, ClearToolUsesEdit, SummarizationMiddleware]
settings:
  AnthropicPromptCachingMiddleware.ttl: {one_of: [5m, 1h], default: 5m}
  AnthropicPromptCachingMiddleware.type: {one_of: [ephemeral], default: ephemeral}
  ContextEditingMiddleware.token_count_method: {one_of: [approximate, model], default: approximate}
  ClearToolUsesEdit.trigger: {type: amount, default: 100000, help: "of the messages, as if none were cleared"}
  ClearToolUsesEdit.keep: {type: amount, default: 3}
  ClearToolUsesEdit.clear_at_least: {type: amount, default: 0, help: clearing stops once this much is freed}
  ClearToolUsesEdit.exclude_tools: {type: names, default: []}
  ClearToolUsesEdit.clear_tool_inputs: {type: flag, default: false}
  ClearToolUsesEdit.placeholder: {type: text, default: "[cleared]"}
  SummarizationMiddleware.model: {type: text, help: "another model to write the summary"}
  SummarizationMiddleware.trigger: {type: sizes, help: "[tokens, N], [messages, N], [fraction, F], or a list"}
  SummarizationMiddleware.keep: {type: size, default: [messages, 20]}
  SummarizationMiddleware.trim_tokens_to_summarize: {type: count, default: 4000, or_none: true}
refused:
  it is code: [SummarizationMiddleware.token_counter, SummarizationMiddleware.summarizer, ContextEditingMiddleware.token_counter]
  "it is text; give the size of what it yields as `compact: {summary}`": [SummarizationMiddleware.summary_prompt]
  give ClearToolUsesEdit beside it instead: [ContextEditingMiddleware.edits]
  a lifetime applies to every request of a session: [AnthropicPromptCachingMiddleware.min_messages_to_cache]
  it changes no request: [AnthropicPromptCachingMiddleware.unsupported_model_behavior]
agents_share_settings: false
strategy:
  cache: >-
    ='5m' if run.caches_itself
    else AnthropicPromptCachingMiddleware.ttl if AnthropicPromptCachingMiddleware else 'off'
  clear_tool_uses:
    - if: =ClearToolUsesEdit
      stateless: true
      trigger: >-
        ={'tokens': ClearToolUsesEdit.trigger}
        if ContextEditingMiddleware and ContextEditingMiddleware.token_count_method == 'model'
        else {'history': (ClearToolUsesEdit.trigger * 4 / run.chars) | int}
      keep: {results: =ClearToolUsesEdit.keep}
      stop_after: =ClearToolUsesEdit.clear_at_least * 4 / run.chars or none
      exclude_tools: =ClearToolUsesEdit.exclude_tools
      clear_tool_inputs: =ClearToolUsesEdit.clear_tool_inputs
      placeholder: =6 + (ClearToolUsesEdit.placeholder | length) / run.chars
    - if: =ContextEditingMiddleware and not ClearToolUsesEdit
      stateless: true
      trigger: >-
        ={'tokens': 100000} if ContextEditingMiddleware.token_count_method == 'model'
        else {'history': (400000 / run.chars) | int}
      keep: {results: 3}
      placeholder: 8
  compact:
    - if: =SummarizationMiddleware and SummarizationMiddleware.trigger
      trigger:  # it tests the usage that the API last reported, and its own count of the messages
        - {for: =SummarizationMiddleware.trigger, tokens: =run.tokens(each), messages: =each.messages}
        - {for: =SummarizationMiddleware.trigger, history: "=run.tokens(each, 3.3)", messages: =each.messages}
      keep:
        tokens: =run.tokens(SummarizationMiddleware.keep, 3.3)
        messages: =SummarizationMiddleware.keep.messages or 1
      summary: 1000
      model: =SummarizationMiddleware.model and SummarizationMiddleware.model.split(":") | last
      summariser:
        prompt: =2740 / run.chars
        last: >-
          =SummarizationMiddleware.trim_tokens_to_summarize
          and SummarizationMiddleware.trim_tokens_to_summarize * 3.3 / 1.25 / run.chars
search:
  AnthropicPromptCachingMiddleware.ttl: [5m, 1h]
  SummarizationMiddleware.trigger: {sizes: {as: tokens}}
  SummarizationMiddleware.trim_tokens_to_summarize: [null]
  SummarizationMiddleware.keep: [[messages, 2], [messages, 4], [messages, 6], [messages, 10], [messages, 20], [messages, 30]]
  ClearToolUsesEdit.trigger: {sizes: {}}
  ClearToolUsesEdit.keep: [3, 5, 10, 20]
  ClearToolUsesEdit.clear_at_least: [0, 20000, 50000, 100000]
paste:
  language: python
  into: your agent's code
  template: |
    from langchain.agents import create_agent
    {% if ClearToolUsesEdit or ContextEditingMiddleware %}
    from langchain.agents.middleware import ClearToolUsesEdit, ContextEditingMiddleware
    {% endif %}
    {% if SummarizationMiddleware %}
    from langchain.agents.middleware import SummarizationMiddleware
    {% endif %}
    {% if AnthropicPromptCachingMiddleware %}
    from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware
    {% endif %}

    middleware = [
    {% if SummarizationMiddleware %}
        SummarizationMiddleware(
            {{ arguments("SummarizationMiddleware", SummarizationMiddleware.model | python if SummarizationMiddleware.model else "model", skip="model") }}
        ),
    {% endif %}
    {% if ClearToolUsesEdit or ContextEditingMiddleware %}
        ContextEditingMiddleware(
            {{ arguments("ContextEditingMiddleware", "edits=[ClearToolUsesEdit(" ~ arguments("ClearToolUsesEdit") ~ ")]") }}
        ),
    {% endif %}
    {% if AnthropicPromptCachingMiddleware %}
        AnthropicPromptCachingMiddleware({{ arguments("AnthropicPromptCachingMiddleware") }}),
    {% endif %}
    ]
    agent = create_agent(model, tools, system_prompt=system_prompt, middleware=middleware)
