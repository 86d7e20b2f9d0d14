# yaml-language-server: $schema=ctxsim.schema.json
# A coding agent that hands exploration to sub-agents on a cheaper model, against doing the same
# reading itself. The sizes are an illustration, rounded from public Claude Code logs
# (docs/model.md).
name: subagents
model: claude-opus-5-6
sessions: 1000
seed: 1

workload:
  tokenizer: claude-opus-5-6      # what these sizes were counted with
  system_prompt: 12k
  tool_definitions: 14k
  requests: {median: 45, p90: 150, max: 300}
  steps: {median: 6, p90: 27}
  user_message: {median: 120, p90: 900}
  pause: {median: 140s, p90: 20m, max: 4h}
  text: 60
  answer: {median: 300, p90: 900}
  max_tokens: 32k
  tools:
    work: {share: 96, input: 200, result: {median: 300, p90: 2k}, duration: {median: 2s, p90: 20s}}
    explore:
      share: 4
      input: 300
      agent:                      # its answer is this tool's result, and its duration the wait
        model: claude-sonnet-5-6
        workload:
          system_prompt: 18k
          turns: 1
          steps: {median: 8, p90: 17}
          user_message: 300
          parallel_calls: {values: [1, 1, 2, 4]}
          answer: {median: 1300, p90: 3k}
          tools:
            read: {input: 50, result: {median: 1000, p90: 6k, max: 25k}, duration: 1s}

strategies:
  inline: {delegate: false}       # the sub-agent's steps run in the session's own context
  inline_compact: {delegate: false, compact: {trigger: 100k}}
  delegate: {}
