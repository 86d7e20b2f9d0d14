# yaml-language-server: $schema=ctxsim.schema.json
# An assistant with 80 tools, of which a session uses a few. Is it worth loading their
# definitions only when needed? The sizes are an illustration.
name: many-tools
model: claude-sonnet-5-6
sessions: 1000
seed: 1

workload:
  tokenizer: claude-sonnet-5-6    # what these sizes were counted with
  system_prompt: 4k
  tool_definitions: {count: 80, each: 700}
  requests: {median: 12, p90: 40}
  steps: {median: 4, p90: 12}
  user_message: {median: 120, p90: 600}
  pause: {median: 140s, p90: 20m, max: 2h}
  text: 40
  answer: {median: 300, p90: 900}
  tools:
    tickets: {share: 5, input: 80, result: {median: 600, p90: 2500}, duration: 1s}
    wiki: {share: 3, input: 40, result: {median: 1200, p90: 4k}, duration: 1s}
    calendar: {share: 1, input: 60, result: 300, duration: 1s}
    mail: {share: 1, input: 250, result: 40, duration: 1s}

strategies:
  none: {}
  tool_search:
    tool_search: {always_loaded: [tickets]}
