# For each column that we read from a table, the other names that it is known by, likeliest first.
# Names are compared in snake case. In a name with dots, the part after any dot counts too.
session: [session_id, conversation_id, thread_id, conversation, chat_id]
time_s: [time, timestamp, start_s, start_time, started_at, created_at, created, datetime, date]
model: [model_name, model_id, model_permaslug]
provider: [custom_llm_provider, model_provider, provider_id]
input_tokens: [uncached_input_tokens, prompt_cache_miss_tokens, prompt_tokens, tokens_prompt,
               input_token_count, prompt_token_count, tokens_in]
output_tokens: [completion_tokens, tokens_completion, output_token_count, candidates_token_count,
                tokens_out]
cache_read_tokens: [cache_read_input_tokens, cache_read, input_cache_read,
                    cached_tokens, cached_input_tokens, input_cached_tokens, tokens_cached,
                    prompt_cache_hit_tokens, cache_read_input_token_count,
                    cached_content_token_count]
cache_write_5m_tokens: [ephemeral_5m_input_tokens, cache_creation_5m_tokens]
cache_write_1h_tokens: [ephemeral_1h_input_tokens, cache_creation_1h_tokens, ttl_12h_tokens]
cache_write_tokens: [cache_creation_input_tokens, cache_creation_tokens, cache_write_input_tokens,
                     cache_write, cache_creation, input_cache_creation,
                     input_cache_write, cache_write_input_token_count]
thinking_tokens: [reasoning_tokens, tokens_reasoning, reasoning_output_tokens, thoughts_token_count]
total_tokens: [tokens_total, total_token_count]
cost_usd: [cost, spend, cost_total, total_cost, total_cost_usd]
requests: [request_count, num_requests, num_model_requests]
request_id: [response_id, message_id, generation_id]
agent: [agent_id, subagent]
project: [project_name, project_id, repo, repository, workspace, app_name, team]
person: [user_email, email, user, user_name, username, user_id, api_key_name]
service_tier: [speed]
web_searches: []
cache_miss_reason: []
kind: []
new_turn: []
compacted: []
output_exact: []
tool_calls: []
tools: []
