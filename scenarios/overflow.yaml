# yaml-language-server: $schema=ctxsim.schema.json
# A coding agent that outgrows a 200k window: left alone, about half of its sessions die. The
# sizes are an illustration, rounded from public Claude Code logs (docs/model.md).
name: overflow
model: claude-haiku-4-5
sessions: 1000
seed: 1

workload:
  tokenizer: claude-haiku-4-5     # what these sizes were counted with
  system_prompt: 12k
  tool_definitions: 14k
  requests: {median: 150, p90: 330, max: 500}
  steps: {median: 6, p90: 27}
  user_message: {median: 120, p90: 900}
  pause: {median: 140s, p90: 20m, max: 4h}
  text: 60
  answer: {median: 300, p90: 900}
  max_tokens: 16k
  tools:
    bash: {share: 4, input: 120, result: {median: 200, p90: 960}, duration: {median: 2s, p90: 20s}}
    read: {share: 3, input: 40, result: {median: 1000, p90: 6k, max: 25k}, duration: 1s}

exposure: [100k, 150k]

strategies:
  none: {}
  fifo:
    fifo: {trigger: 150k, target: 90k}
  clear_tools:
    clear_tool_uses: {trigger: 120k, keep: 10, clear_at_least: 20k}
  compact:                        # this model has no server compaction, so the client does it
    compact: {trigger: 120k}
