# yaml-language-server: $schema=ctxsim.schema.json
# A support chat. Thousands of short conversations share one long system prompt, so other traffic
# nearly always keeps it cached. The sizes are an illustration: pauses follow public coding logs
# (docs/model.md), and the rest are guesses.
name: support-chat
model: claude-haiku-4-5
sessions: 2000
seed: 1

workload:
  tokenizer: claude-haiku-4-5     # what these sizes were counted with
  system_prompt: 9k
  prefix_warm: 98%
  turns: {median: 5, p90: 16, max: 60}
  user_message: {median: 60, p90: 250}
  pause: {median: 140s, p90: 20m, max: 2h}
  answer: {median: 240, p90: 700}
  max_tokens: 4k
  retrieved: {tokens: {median: 1500, p90: 3k}, keep: false}   # help articles, for that turn only

exposure: [20k]

strategies:
  none: {}
  uncached: {cache: off}
  one_hour: {cache: 1h}
  last_4_turns:
    fifo: {keep_turns: 4, keep_first: false}
  pings:
    keep_alive: {limit: 15m}
