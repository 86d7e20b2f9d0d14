# yaml-language-server: $schema=ctxsim.schema.json
# A research agent: one long task, with searches and large fetched pages. The sizes are an
# illustration; the large results follow the tail of those in public coding logs (docs/model.md).
name: research-agent
model: claude-opus-5-6
sessions: 1000
seed: 1

workload:
  tokenizer: claude-opus-5-6      # what these sizes were counted with
  system_prompt: 4k
  tool_definitions: 3k
  turns: 1
  steps: {median: 35, p90: 70, max: 120}
  user_message: {median: 300, p90: 900}
  thinking: {tokens: {median: 240, p90: 1500}}
  text: 60
  answer: {median: 2500, p90: 5k}
  parallel_calls: {values: [1, 1, 2, 3]}
  max_tokens: 32k
  tools:
    search: {share: 4, input: 40, result: {median: 1200, p90: 1600}, duration: 2s, fee: 0.01}
    fetch: {share: 5, input: 50, result: {median: 4k, p90: 16k, max: 50k}, duration: {median: 3s, p90: 12s}}
    memory: {share: 1, input: 400, result: 30}

strategies:
  none: {}
  compact:
    compact: {trigger: 150k}
  cheap_summary:
    compact: {trigger: 150k, model: claude-haiku-5-5}
  clear_tools:
    clear_tool_uses: {trigger: 150k, keep: 10, clear_at_least: 50k, exclude_tools: [memory]}
  pasted:                         # the API's own context_management object
    edits:
      - {type: clear_tool_uses_20250919, trigger: {type: input_tokens, value: 120000}, keep: {type: tool_uses, value: 5}}
      - {type: compact_20260112, trigger: {type: input_tokens, value: 200000}}
