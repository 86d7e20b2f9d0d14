# yaml-language-server: $schema=ctxsim.schema.json
# agent.yaml's workload at 500 sessions an hour. Run it with `ctxsim plan`. The sizes are an
# illustration, rounded from public Claude Code logs (docs/model.md).
name: fleet
model: claude-sonnet-5-6          # `ctxsim models` lists the others
seed: 1
cache: 5m                         # 5m, 1h or off

workload:
  tokenizer: claude-sonnet-5-6    # what these sizes were counted with
  system_prompt: 12k
  tool_definitions: 14k
  requests: {median: 80, p90: 250, max: 500}   # median and p90 make a lognormal
  steps: {median: 6, p90: 27}     # requests in a turn; the last one answers
  user_message: {median: 120, p90: 900}
  pause: {median: 140s, p90: 20m, max: 4h}     # before each later turn
  thinking: {tokens: {median: 120, p90: 900}, budget: 16k}
  text: 40                        # beside tool calls
  answer: {median: 300, p90: 900}
  max_tokens: 32k
  tools:
    bash: {share: 32, input: 80, result: {median: 200, p90: 960}, duration: {median: 2s, p90: 20s}}
    read: {share: 22, input: 40, result: {median: 1000, p90: 6k, max: 25k}, duration: 1s}
    edit: {share: 21, input: {median: 250, p90: 900}, result: {median: 70, p90: 220}, duration: 1s}
    grep: {share: 9, input: 50, result: {median: 220, p90: 950}, duration: 1s}

strategies:                       # the first is the baseline
  none: {}
  compact:
    compact: {trigger: 100k}
  compact_1h:
    compact: {trigger: 100k}
    cache: 1h

fleet:
  arrivals: {per_hour: 500}       # at random; by_hour shapes the day
  # duration: 8h                  # measured, after a warm-up; left out, it is longer if few arrive
  replications: 5
  max_wait: 10s                   # on the p95
  # limits: build                 # a tier, or {rpm, itpm, otpm}; left out, `plan` finds the tier
