title: deepagents
version: 0.7.32
read_on: "2027-01-02"
sources: [graph.py, and summarization.py, filesystem.py and _message_eviction.py in deepagents/middleware]
by_default: Caches for 5m. Swaps results over 20k for a preview. Summarises near the window, keeping 10% of it.
approximated:
  - It adds 11,700 characters of its own tools and instructions. If workload.system_prompt has them already, set adds_prefix to 0.
  - A summary is 1k, and a preview is 1,460 characters.
  - It counts tokens by length, at 4 characters for previews and 3.3 for summarising. We convert with workload.chars_per_token.
  - Its cutting of old write_file and edit_file arguments, just before it summarises, is left out.
  - Sub-agents are named ones, which have the defaults unless they are given settings.
optional: [SummarizationMiddleware]
settings:
  AnthropicPromptCachingMiddleware.ttl: {one_of: [5m, 1h], default: 5m}
  AnthropicPromptCachingMiddleware.type: {one_of: [ephemeral], default: ephemeral}
  FilesystemMiddleware.tool_token_limit_before_evict: {type: amount, default: 20000, or_none: true}
  SummarizationMiddleware.model: {type: text, help: "another model to write the summary"}
  SummarizationMiddleware.trigger: {type: sizes, help: "[tokens, N], [messages, N], [fraction, F], or a list"}
  SummarizationMiddleware.keep: {type: size, default: [messages, 20]}
  SummarizationMiddleware.trim_tokens_to_summarize: {type: count, default: 4000, or_none: true}
refused:
  it is code: [SummarizationMiddleware.token_counter, SummarizationMiddleware.backend, FilesystemMiddleware.backend]
  "it is text; give the size of what it yields as `compact: {summary}`": [SummarizationMiddleware.summary_prompt]
  a workload does not give the size of each argument: [SummarizationMiddleware.truncate_args_settings]
  only tool results can be swapped for a preview: [FilesystemMiddleware.human_message_token_limit_before_evict]
  a lifetime applies to every request of a session: [AnthropicPromptCachingMiddleware.min_messages_to_cache]
  the model decides when it compacts: [SummarizationToolMiddleware]
agents_share_settings: false
strategy:
  cache: ="5m" if run.caches_itself else AnthropicPromptCachingMiddleware.ttl
  adds_prefix: =(9800 if run.is_agent else 11712) / run.chars
  cap_results:
    if: =FilesystemMiddleware.tool_token_limit_before_evict
    max: =FilesystemMiddleware.tool_token_limit_before_evict * 4 / run.chars + 6
    preview: =1460 / run.chars
    tools: "=run.for_tools({'ls glob grep read_file edit_file write_file delete': 'off'})"
  compact:
    - if: =not SummarizationMiddleware
      trigger: =([0.85 * run.window, 0.95 * run.window - run.max_output] | min) * 3.3 / run.chars
      keep: {tokens: =0.1 * run.window * 3.3 / run.chars, messages: 1}
      summary: 1000
      reattach: =276 / run.chars
      summariser: {prompt: =3380 / run.chars}
    - if: =SummarizationMiddleware
      trigger:
        - for: =SummarizationMiddleware.trigger
          tokens: =run.tokens(each, [3.3, run.chars] | min)
          messages: =each.messages
        - tokens: =(0.95 * run.window - run.max_output) * 3.3 / run.chars
      keep:
        tokens: =run.tokens(SummarizationMiddleware.keep, 3.3)
        messages: =SummarizationMiddleware.keep.messages or 1
      summary: 1000
      reattach: =276 / run.chars
      model: =SummarizationMiddleware.model and SummarizationMiddleware.model.split(":") | last
      summariser:
        prompt: =3380 / run.chars
        last: >-
          =SummarizationMiddleware.trim_tokens_to_summarize
          and SummarizationMiddleware.trim_tokens_to_summarize * 3.3 / 1.25 / run.chars
search:
  AnthropicPromptCachingMiddleware.ttl: [5m, 1h]
  SummarizationMiddleware.trigger: {sizes: {as: tokens}}
  SummarizationMiddleware.trim_tokens_to_summarize: [null]
  SummarizationMiddleware.keep: [[messages, 2], [messages, 4], [messages, 6], [messages, 10], [messages, 20], [messages, 30]]
  FilesystemMiddleware.tool_token_limit_before_evict: [8000, 12000, 20000, 40000]
paste:
  language: python
  into: your agent's code
  template: |
    from deepagents import create_deep_agent
    from deepagents.backends import StateBackend
    from deepagents.middleware import FilesystemMiddleware, SummarizationMiddleware
    from langchain_anthropic.middleware import AnthropicPromptCachingMiddleware

    backend = StateBackend()  # or the one that you already use
    middleware = [
    {% if arguments("FilesystemMiddleware") %}
        FilesystemMiddleware({{ arguments("FilesystemMiddleware", "backend=backend") }}),
    {% endif %}
    {% if SummarizationMiddleware %}
        SummarizationMiddleware(
            {{ arguments("SummarizationMiddleware", SummarizationMiddleware.model | python if SummarizationMiddleware.model else "model", "backend=backend", skip="model") }}
        ),
    {% endif %}
        AnthropicPromptCachingMiddleware({{ arguments("AnthropicPromptCachingMiddleware") }}),
    ]
    agent = create_deep_agent(
        model, tools, system_prompt=system_prompt, backend=backend, middleware=middleware
    )
