title: your code
logs:
  levers:
    cache_5m: &lifetime
      anthropic: set the ttl of cache_control to {lifetime}
      openai: set prompt_cache_options.ttl to {lifetime}
      other: set the cache's lifetime to {lifetime}
    cache_1h: *lifetime
    cache_off: {anthropic: send no cache_control}
    agents_cache:
      anthropic: in sub-agents, set the ttl of cache_control to {lifetime}
      openai: in sub-agents, set prompt_cache_options.ttl to {lifetime}
    pings:
      anthropic: resend the last request with max_tokens 0 {when}, for up to {limit} of a pause
    pings_off: send no pings
    standard_speed: {anthropic: 'leave out speed: "fast"', openai: set service_tier to default, google: leave out the priority tier}
    steady_prefix: >-
      keep the tools and the system prompt the same, and move whatever changes, such as a clock or
      a name, to the latest message
    compact: compact at {trigger} input tokens
    model: set the model to {model}
    agents_model: in sub-agents, set the model to {model}
  on_server: ', which compact_20260112 in context_management can do for you'
  leaves: {summary: 3000, reattach: 0}
