# How each platform counts requests against its rate limits. quotas.py explains the keys, and holds
# their defaults, which are Anthropic's rules. Every entry of `models` whose `match` fits a model's
# id applies, the later over the earlier. No rule was tested against a live API.
#
# `second_hand` marks a rule that was read in someone's quotation of the vendor's page, and `assumed`
# one that no page states. Reports repeat both, and `left_out`.
checked: 2027-01-02
platforms:
  anthropic:
    title: Anthropic
    source: Rate limits (platform.claude.com/docs)
    shares_pools: true

  openai:
    title: OpenAI
    source: Rate limits; Prompt caching (developers.openai.com/api/docs)
    limits: [rpm, tpm]
    cache_read_weight: 1
    reserves: tpm
    reservation: larger
    charges_rejected: [rpm, tpm]
    assumed:
      reserves_default: a request with no max_tokens reserves nothing for its output
      charges_rejected: a 429 uses as much as the request would have, or all that is left
    left_out: the separate limit on long prompts, and monthly spend caps
    models:
      - {match: '^gpt-5\.6(-sol)?(-20[\d-]+)?$', pool: gpt-5.6-sol}

  azure:
    title: Azure
    source: Manage Azure OpenAI quota; Claude models' quotas and limits (learn.microsoft.com)
    limits: [rpm, tpm]
    cache_read_weight: 1
    reserves: tpm
    rpm_burst: 1
    assumed:
      cache_read_weight: cache reads count in full, since no discount is named
      reserves_default: a request with no max_tokens is charged its real output
      reserves: a token bucket stands for Azure's counter, which resets each minute, and a prompt's
        real size for its estimate
    models:
      - match: ^claude
        limits: [rpm, itpm, otpm]
        cache_read_weight: 0
        reserves: "off"
        rpm_burst: null

  azure-provisioned:
    title: Azure (provisioned)
    source: Provisioned throughput; Prompt caching (learn.microsoft.com)
    limits: [tpm]
    cache_read_weight: 0
    reserves: tpm
    refunds: true
    second_hand:
      reserves: the reservation and its correction
    assumed:
      output_weight: output weighs the same as input (give your model's ratio as output_weight)
      reserves_default: a request with no max_tokens is charged its real output
    models:
      - match: ^gpt-[6-9]
        cache_read_weight: 0
        assumed:
          cache_read_weight: cache reads are free, though from GPT-6 they have a weight that we could not find

  bedrock:
    title: Bedrock
    source: Quotas for bedrock-runtime; How tokens are counted (docs.aws.amazon.com/bedrock)
    limits: [rpm, tpm]
    cache_read_weight: 0
    reserves: tpm
    reserves_reads: true
    reserves_default: true
    refunds: true
    second_hand:
      reserves: the reservation and its correction
      output_weight: the weight of output, which AWS calls the burndown rate
    assumed:
      reserves_reads: cache reads are reserved until the request ends
      reserves_default: a request with no max_tokens reserves the model's maximum
    left_out: the daily cap on tokens
    models:
      - match: ^claude
        output_weight: 10
        assumed:
          output_weight: output weighs 10 as on Sonnet 5, since we found no figure for this model
      - match: ^claude-(3-|\w+-4)
        output_weight: 5
        second_hand: &burndown
          output_weight: the weight of output, which AWS calls the burndown rate
      - {match: ^claude-opus-4-8, output_weight: 15, second_hand: *burndown}
      - match: '^(claude-(sonnet-5|opus-5|opus-5-5|fable-5-1)(-\d{8})?$|gpt-5\.6)'
        output_weight: 10
        second_hand: *burndown

  bedrock-mantle:
    title: Bedrock (mantle)
    source: Quotas for bedrock-mantle (docs.aws.amazon.com/bedrock)
    limits: [itpm, otpm]
    cache_read_weight: 0
    reserves: itpm
    reserves_default: true
    refunds: true
    assumed:
      refunds: max_tokens is held against the input limit until the request ends
    left_out: responses that are cut short when the output limit runs out

  vertex:
    title: Vertex AI
    source: Quotas for Claude models (docs.cloud.google.com); Context caching (ai.google.dev)
    models:
      - {match: ^claude, cache_read_weight: 0}
      - {match: ^claude-sonnet-5, pool: sonnet-family}
      - {match: ^claude-opus-5, pool: opus-family}
      - {match: ^claude-fable-5, pool: fable-family}
      - match: ^gemini
        limits: [rpm, tpm]
        output_weight: 0
        assumed:
          limits: Gemini has the limits here that it has on the Gemini API

  vertex-provisioned:
    title: Vertex AI (provisioned)
    source: Provisioned Throughput, supported models (cloud.google.com/vertex-ai)
    limits: [tpm]
    assumed:
      output_weight: output weighs the same as input (give your model's ratio as output_weight)
    models:
      - match: ^claude
        cache_read_weight: 0.1
        cache_write_5m_weight: 1.25
        cache_write_1h_weight: 2
        output_weight: 5
        second_hand:
          output_weight: the weights of each kind of token

  gemini:
    title: the Gemini API
    source: Context caching (ai.google.dev)
    limits: [rpm, tpm]
    output_weight: 0
    assumed:
      output_weight: only input counts toward TPM
    left_out: daily limits

  other:
    title: this provider
    source: no page of this provider
    shares_pools: true
    takes_any_limit: true
    assumed:
      reserves: tokens count as they do at Anthropic (fleet.platform can give other rules)
