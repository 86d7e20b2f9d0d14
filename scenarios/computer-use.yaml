# yaml-language-server: $schema=ctxsim.schema.json
# An agent that works a desktop, and gets a screenshot after every action. The images pass the
# API's 32 MB limit on a request long before they fill the window. The sizes are an illustration.
name: computer-use
model: claude-sonnet-5-6
sessions: 1000
seed: 1

workload:
  tokenizer: claude-sonnet-5-6    # what these sizes were counted with
  system_prompt: 3k
  tool_definitions: 2k
  turns: 1
  steps: {median: 50, p90: 130, max: 300}
  user_message: {median: 120, p90: 500}
  thinking: {tokens: {median: 80, p90: 400}}
  text: 30
  answer: 200
  max_tokens: 16k
  image_size: 1920x1080           # 2,691 tokens on this model; image_bytes sets the file size
  tools:
    computer: {input: 60, result: 20, images: 1, duration: 2s}

strategies:
  none: {}
  clear_screenshots:              # in the client, which then need not upload them
    clear_tool_uses: {trigger: {tool_uses: 30}, keep: 10, client: true}
  compact:
    compact: {trigger: 80k, client: true}
  compact_late:
    compact: {trigger: 200k, client: true}
