title: Codex CLI
version: 0.177.4
read_on: "2027-01-02"
sources:
  - the model table and key names in its binary
  - its requests to a mock API, for the service tiers
  - codex-rs/core/src/compact.rs and compact_remote_v2.rs, at older commits (6a8572e, 0100b10)
usual_model: gpt-5.6-sol
by_default: Relies on the vendor's cache. Compacts at 90% of its own 272k window. Cuts results to 10k.
approximated:
  - Its table allows a window of up to 872k, but only 272k for gpt-5.5. We apply 872k to all.
  - The 90% is from older source, and a summary of 4k is assumed. The user messages that it keeps too are not counted.
  - The summarising request reads the cache, as OpenAI's remote compaction should. Its local one, for other providers, has another prefix.
  - Its table makes priority the default tier of gpt-6-sol and gpt-6-luna. If your account gets that, set service_tier.
settings:
  model_auto_compact_token_limit: {type: count, help: at most 90% of the window}
  model_context_window: {type: count, help: "272k; 500k for gpt-6.1-sol, gpt-6.1-terra and gpt-6.2-sol"}
  tool_output_token_limit: {type: count, default: 10000}
  service_tier: {one_of: [default, fast, priority, flex], default: default}
  features.fast_mode: {type: flag, default: true, help: "without it, the fast tier is not requested"}
refused:
  "it is text; give the size of what it yields as `compact: {summary}`": [compact_prompt]
  its logic is not in the source that we read: [model_auto_compact_token_limit_scope, model_post_turn_compact_threshold_percent]
  it is still under development: [features.context_management, features.async_compaction]
  "give the scenario's `model`, or the strategy's `agents: {model}`": [model, agents.default_subagent_model]
  it changes what the model writes, so change the workload: [model_reasoning_effort, model_verbosity]
strategy:
  cache: ="5m" if run.caches_itself else "off"
  billing: =service_tier if service_tier == "flex" or (service_tier != "default" and features.fast_mode) else none
  cap_results: {max: =tool_output_token_limit}
  compact:
    - trigger: >-
        =[model_auto_compact_token_limit or run.window, 0.9 * ([
          model_context_window or (500000 if run.model in ['gpt-6.1-sol', 'gpt-6.1-terra', 'gpt-6.2-sol'] else 272000),
          872000, run.window] | min)] | min
      summary: 4000
      client: true
search:
  model_auto_compact_token_limit: {sizes: {}}
  tool_output_token_limit: [8000, 10000, 15000, 25000]
paste: {language: toml, into: config.toml}
logs:
  places:
    - [$CODEX_HOME/sessions, ~/.codex/sessions]
    - [$CODEX_HOME/archived_sessions, ~/.codex/archived_sessions]
  levers:
    standard_speed: set service_tier = "default" in config.toml
    compact: set model_auto_compact_token_limit = {trigger} in config.toml
    model: set model = "{model}" in config.toml
    agents_model: set agents.default_subagent_model = "{model}" in config.toml
