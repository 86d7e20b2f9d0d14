# yaml-language-server: $schema=ctxsim.schema.json
# One coding workload under each client's defaults. `ctxsim clients` says what those are.
# Codex, the OpenAI Agents SDK and Gemini CLI leave caching to their own vendors, so on Claude
# they have none: add `--set model=gpt-5.6-sol` to see them at home.
name: clients
model: claude-sonnet-5-6
sessions: 1000
seed: 1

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
  claude-code: {client: claude-code}
  codex: {client: codex}
  opencode: {client: opencode}
  gemini-cli: {client: gemini-cli}
  cline: {client: cline}
  pi: {client: pi}
  openhands: {client: openhands}
  langchain: {client: langchain}
  deepagents: {client: deepagents}
  openai-agents: {client: openai-agents}
  pydantic-ai: {client: pydantic-ai}
  strands: {client: strands}
