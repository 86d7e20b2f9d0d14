format: 1
name: coding-agent
seed: 1
model: [claude-sonnet-5-6]
sessions: 50
cache: {prefix: 5m, history: 5m}
workload:
  system_prompt: 12000
  tool_definitions: 14000
  requests: {median: 80.0, p90: 250.0, max: 500.0}
  steps: {median: 6.0, p90: 27.0}
  user_message: {median: 120.0, p90: 900.0}
  pause: {median: 140.0, p90: 1200.0, max: 14400.0}
  thinking:
    tokens: {median: 120.0, p90: 900.0}
    budget: 16000
  text: 40
  answer: {median: 300.0, p90: 900.0}
  tools:
    bash:
      share: 32.0
      input: 80
      result: {median: 200.0, p90: 960.0}
      duration: {median: 2.0, p90: 20.0}
    read:
      share: 22.0
      input: 40
      result: {median: 1000.0, p90: 6000.0, max: 25000.0}
      duration: 1
    edit:
      share: 21.0
      input: {median: 250.0, p90: 900.0}
      result: {median: 70.0, p90: 220.0}
      duration: 1
    grep:
      share: 9.0
      input: 50
      result: {median: 220.0, p90: 950.0}
      duration: 1
  max_tokens: 32000
  tokenizer: claude-sonnet-5-6
strategies:
  none: {}
  fifo:
    fifo:
    - {trigger: 150000, target: 100000}
  compact:
    compact:
    - {trigger: 100000}
  clear_tools:
    clear_tool_uses:
    - {trigger: 100000, keep: 10, clear_at_least: 30000}
  clear_thinking:
    clear_thinking:
    - {keep: 2}
  combined:
    clear_tool_uses:
    - {trigger: 90000, keep: 10, clear_at_least: 40000}
    compact:
    - {trigger: 125000}
    cache: {prefix: 1h, history: 1h}
