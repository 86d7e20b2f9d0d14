# Rate-limit tiers, lowest first. Limits are per organisation and pool of models.
# No figures are published for the Mythos models, or for the Evaluation and Custom tiers.
source: Rate limits (platform.claude.com/docs)
checked: 2027-01-02
borrowed: {opus-5.6: opus-5.5, sonnet-5.6: sonnet-5.5}
tiers:
  start:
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
