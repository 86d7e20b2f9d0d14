title: Gemini CLI
version: 0.61.0
read_on: "2027-01-02"
sources:
  - chatCompressionService.js, toolOutputMaskingService.js, tool-executor.js and config.js in its core package
  - docs/reference/configuration.md in that package, for the keys' names
usual_model: gemini-3.5-flash
by_default: Masks old results beyond the newest 50k. Compacts at half the window with two calls, keeping 30%. Cuts shell and MCP results to 40,000 characters.
approximated:
  - A snapshot of 2k is assumed.
  - A masked result leaves 750 characters. The shell's really keeps 20 lines.
  - Masking spares the latest result or the newest 50k, whichever is more. It really spares that result and 50k before it.
  - Its server can override the masking thresholds, and the default for compacting.
  - The summariser reads whole results. It really cuts those beyond a budget of 50k.
  - What is kept need not start at a user's message, as it really does.
settings:
  model.compressionThreshold: {type: share, default: 0.5}
  tools.truncateToolOutputThreshold: {type: amount, default: 40000, help: "in characters, for the shell and tools named mcp_*; 0 is no limit"}
  contextManagement.tools.outputMasking.protectionThresholdTokens: {type: amount, default: 50000}
  contextManagement.tools.outputMasking.minPrunableThresholdTokens: {type: amount, default: 30000}
  contextManagement.tools.outputMasking.protectLatestTurn: {type: flag, default: true}
refused:
  it replaces the logic that we read: [experimental.contextManagement]
  it applies only with experimental.contextManagement:
    [contextManagement.historyWindow, contextManagement.messageLimits, contextManagement.tools.distillation]
  a tool result can be cut, but not summarised by a model: [model.summarizeToolOutput]
  it ends the session, so change the workload: [model.maxSessionTurns]
  give the scenario's `model`: [model.name]
strategy:
  cache: ="5m" if run.caches_itself else "off"
  cap_results:
    if: "=tools.truncateToolOutputThreshold and run.for_tools({'run_shell_command bash shell mcp_*': true})"
    tools: >-
      =run.for_tools({'run_shell_command bash shell mcp_*': [tools.truncateToolOutputThreshold / run.chars, 1] | max})
  clear_tool_uses:
    - trigger: {history: 0}
      keep:
        tokens: =contextManagement.tools.outputMasking.protectionThresholdTokens * 4 / run.chars
        results: =1 if contextManagement.tools.outputMasking.protectLatestTurn else 0
      clear_at_least: =contextManagement.tools.outputMasking.minPrunableThresholdTokens * 4 / run.chars
      placeholder: =750 / run.chars
      exclude_tools: "=run.for_tools({'activate_skill ask_user enter_plan_mode exit_plan_mode': true}) | list"
  compact:
    - trigger: =run.window * model.compressionThreshold
      keep: {share: 30%, messages: 1}
      summary: 2000
      summariser: {prompt: =3900 / run.chars, calls: 2}
search:
  model.compressionThreshold: {sizes: {of_window: true}}
  contextManagement.tools.outputMasking.protectionThresholdTokens: [20000, 30000, 50000, 75000, 100000, 200000]
  contextManagement.tools.outputMasking.minPrunableThresholdTokens: [10000, 20000, 30000, 50000, 75000, 100000]
paste: {language: json, into: settings.json}
logs:
  places:
    - [$GEMINI_CLI_HOME/.gemini/tmp/*/chats, ~/.gemini/tmp/*/chats]
    - [$GEMINI_CLI_HOME/.cache/.gemini/tmp/*/chats, ~/.cache/.gemini/tmp/*/chats]
  levers:
    compact: set model.compressionThreshold to {share} in settings.json
    model: set model.name to {model} in settings.json
