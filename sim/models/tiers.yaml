# Each platform's rate-limit tiers, lowest first. Limits are per organisation and pool of models.

# No figures are published for the Mythos models, or for the Evaluation and Custom tiers.
anthropic:
  source: Rate limits (platform.claude.com/docs)
  checked: 2027-01-02
  borrowed: {opus-5.6: opus-5.5, sonnet-5.6: sonnet-5.5}
  tiers:
    start:
      title: the Start tier
      monthly_spend_cap_usd: 500
      pools:
        fable-5.2: {rpm: 4000, itpm: 500000, otpm: 100000}
        fable-5.x: {rpm: 4000, itpm: 500000, otpm: 100000}
        opus-5.5: {rpm: 4000, itpm: 2000000, otpm: 400000}
        opus-5: {rpm: 1000, itpm: 2000000, otpm: 400000}
        opus-4.x: {rpm: 1000, itpm: 2000000, otpm: 400000}
        sonnet-5.5: {rpm: 4000, itpm: 2000000, otpm: 400000}
        sonnet-5: {rpm: 1000, itpm: 2000000, otpm: 400000}
        sonnet-4.x: {rpm: 1000, itpm: 2000000, otpm: 400000}
        haiku-5.5: {rpm: 4000, itpm: 2000000, otpm: 400000}
        haiku-4.5: {rpm: 1000, itpm: 2000000, otpm: 400000}
        haiku-3.5: {rpm: 1000, itpm: 100000, otpm: 20000}
    build:
      title: the Build tier
      monthly_spend_cap_usd: 1000
      pools:
        fable-5.2: {rpm: 10000, itpm: 1500000, otpm: 300000}
        fable-5.x: {rpm: 10000, itpm: 1500000, otpm: 300000}
        opus-5.5: {rpm: 10000, itpm: 5000000, otpm: 1000000}
        opus-5: {rpm: 5000, itpm: 5000000, otpm: 1000000}
        opus-4.x: {rpm: 5000, itpm: 5000000, otpm: 1000000}
        sonnet-5.5: {rpm: 10000, itpm: 5000000, otpm: 1000000}
        sonnet-5: {rpm: 5000, itpm: 5000000, otpm: 1000000}
        sonnet-4.x: {rpm: 5000, itpm: 5000000, otpm: 1000000}
        haiku-5.5: {rpm: 10000, itpm: 5000000, otpm: 1000000}
        haiku-4.5: {rpm: 5000, itpm: 5000000, otpm: 1000000}
    scale:
      title: the Scale tier
      monthly_spend_cap_usd: 200000
      pools:
        fable-5.2: {rpm: 13000, itpm: 4000000, otpm: 800000}
        fable-5.x: {rpm: 13000, itpm: 4000000, otpm: 800000}
        opus-5.5: {rpm: 13000, itpm: 10000000, otpm: 2000000}
        opus-5: {rpm: 10000, itpm: 10000000, otpm: 2000000}
        opus-4.x: {rpm: 10000, itpm: 10000000, otpm: 2000000}
        sonnet-5.5: {rpm: 13000, itpm: 10000000, otpm: 2000000}
        sonnet-5: {rpm: 10000, itpm: 10000000, otpm: 2000000}
        sonnet-4.x: {rpm: 10000, itpm: 10000000, otpm: 2000000}
        haiku-5.5: {rpm: 13000, itpm: 10000000, otpm: 2000000}
        haiku-4.5: {rpm: 10000, itpm: 10000000, otpm: 2000000}

openai:
  source: the model's page (developers.openai.com/api/docs/models), as of August 2026
  checked: 2027-01-02
  tiers:
    tier-1: {title: Tier 1, pools: {gpt-5.6-sol: {rpm: 500, tpm: 500k}}}
    tier-2: {title: Tier 2, pools: {gpt-5.6-sol: {rpm: 5k, tpm: 1M}}}
    tier-3: {title: Tier 3, pools: {gpt-5.6-sol: {rpm: 5k, tpm: 2M}}}
    tier-4: {title: Tier 4, pools: {gpt-5.6-sol: {rpm: 10k, tpm: 4M}}}
    tier-5: {title: Tier 5, pools: {gpt-5.6-sol: {rpm: 15k, tpm: 40M}}}

vertex:
  source: Quotas for Claude models (docs.cloud.google.com)
  checked: 2027-01-02
  second_hand: the default quota, which is the global endpoint's for the 5 and 5.5 models
  tiers:
    default:
      title: the default quota
      pools:
        sonnet-family: {rpm: 2500, itpm: 25M, otpm: 2.5M}
        opus-family: {rpm: 2000, itpm: 20M, otpm: 2M}
        fable-family: {rpm: 2000, itpm: 20M, otpm: 2M}
