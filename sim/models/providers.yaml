# How ids name who sells a model. Prices come from genai-prices, which calls each seller a provider.
checked: 2027-01-02

# What may stand before the `/` or `:` of an id. `listed_as` is genai-prices' name, where it differs.
# `makes` fits the bare ids that mean this provider, and `platform` names its quota rules.
# `claude_at_list_price` sells Claude at Anthropic's prices, so logs need no look-up for it.
providers:
  anthropic: {makes: ^claude, platform: anthropic, claude_at_list_price: true}
  openai:
    aliases: [openai-chat, openai-responses, openai-codex]
    makes: ^(gpt-|o\d|codex-|chatgpt-|computer-use|text-embedding-(3|ada))
    platform: openai
    claude_at_list_price: true    # gateways write `openai/` for any compatible endpoint
  google: {aliases: [gemini, gen_ai, google-gla, google_genai], makes: ^(gemini-|genie-), platform: gemini, claude_at_list_price: true}
  vertex:
    listed_as: google
    aliases: [vertex_ai, vertex_ai_beta, google-vertex, google_vertexai, google-vertex-anthropic]
    platform: vertex
    claude_at_list_price: true
  bedrock:
    listed_as: aws
    aliases: [aws, amazon-bedrock, bedrock_converse, bedrock/converse, bedrock/invoke]
    makes: ^([a-z-]+\.)?(amazon|anthropic|deepseek|google|meta|minimax|mistral|moonshotai|nvidia|openai|qwen|writer|xai|zai)\.[a-z]
    platform: bedrock
    claude_at_list_price: true
  azure: {aliases: [azure_ai, azure_openai, az], platform: azure, claude_at_list_price: true}
  openrouter: {claude_at_list_price: true}
  github-copilot: {aliases: [github_copilot], claude_at_list_price: true}
  cloudflare: {makes: ^@cf/}
  cohere: {aliases: [cohere_chat], makes: ^command-}
  cursor: {makes: ^composer-}
  databricks: {makes: ^(databricks-|system\.ai\.)}
  deepseek: {makes: ^deepseek-}
  fireworks: {aliases: [fireworks_ai, fireworks-ai], makes: ^accounts/fireworks/}
  meta: {makes: ^muse-(wonder|spark|ember)-}
  minimax: {makes: ^(minimax-|m2-her)}
  mistral: {aliases: [mistralai, mistral_ai], makes: "^(labs-|open-)?((mi|code|dev|magi|mini)stral|mixtral|pixtral|voxtral)"}
  moonshotai: {aliases: [moonshot, moonshot_ai], makes: ^(kimi|moonshot)-}
  perplexity: {makes: ^(pplx-|sonar)}
  typesafe: {makes: ^jev-}
  voyageai: {aliases: [voyage], makes: ^voyage-}
  x-ai: {aliases: [xai, x_ai, grok], makes: ^grok-}
  zai: {aliases: [z-ai], makes: ^glm-, also: zhipuai}   # the maker's shop in China lists older models
  together: {aliases: [together_ai, together-ai, togetherai]}
  arcee: {}
  avian: {}
  baseten: {}
  cerebras: {}
  doubleword: {}
  elevenlabs: {}
  groq: {}
  huggingface_cerebras: {aliases: [huggingface/cerebras]}
  huggingface_fireworks-ai: {aliases: [huggingface/fireworks-ai]}
  huggingface_groq: {aliases: [huggingface/groq]}
  huggingface_hyperbolic: {aliases: [huggingface/hyperbolic]}
  huggingface_nebius: {aliases: [huggingface/nebius]}
  huggingface_novita: {aliases: [huggingface/novita]}
  huggingface_nscale: {aliases: [huggingface/nscale]}
  huggingface_ovhcloud: {aliases: [huggingface/ovhcloud]}
  huggingface_publicai: {aliases: [huggingface/publicai]}
  huggingface_sambanova: {aliases: [huggingface/sambanova]}
  huggingface_together: {aliases: [huggingface/together]}
  modal: {}
  novita: {}
  openai-decisions: {}
  ovhcloud: {}
  quicksilverpro: {}
  zhipuai: {}

# What a log's provider field may hold that says only which API or framework was used.
names_no_seller: ^((openai|anthropic)($|\.)|gcp\.vertex\.agent|langchain|strands|crewai|autogen|litellm|_other)

# Nobody else can host these, so behind a gateway's own prefix they are still the maker's model.
closed_weights: ^(claude|gpt-(?!oss)|o\d|codex-|gemini-|grok-)

# genai-prices matches some ids by how they begin. We accept that only if the rest is made of these.
version_words: '\d+|v\d+|latest|preview|exp|experimental|beta|thinking|customtools|low|medium|high'
