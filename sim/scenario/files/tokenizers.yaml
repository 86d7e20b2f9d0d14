# How a file's tokens are counted.
# `ctok` is the version to ask that package for. Where there is none, or it is not installed, the
# count is estimated: `weights` gives the tokens for each match of a pattern in estimate.py.
# `error` has the estimate's median and 95th percentile on the worst of English prose, code, JSON and
# tool lists, and its 95th percentile in other languages. The weights were fitted to other files.
source: benchmarks/token_estimates.py, against ctok 1.3.0 and tiktoken's o200k_base
checked: 2027-01-02
tokenizers:
  claude-3:                       # Claude 3 to 4.6
    ctok: "3.0"
    error: {median: 0.06, p95: 0.24, not_english: 0.46}
    weights: {
      word: 0.928, five_letters: 0.001, nine_letters: 0.244, three_consonants: 0.668,
      capital: 0.053, capitalised: 0.383, inner_capital: 1.338, digits: 1.318,
      space_before_digit: 0.589, symbols: 0.951, symbol: 0.11, json_symbols: 0.0, line_break: 1.086,
      indent: 1.217, accent: 2.953, other_alphabet: 0.579, sign: 1.757, east_asian_or_emoji: 1.307}
  claude-4.7:                     # Claude 4.7 and later
    ctok: "4.8"
    error: {median: 0.09, p95: 0.12, not_english: 0.57}
    weights: {
      word: 0.948, five_letters: 0.69, nine_letters: 0.441, three_consonants: 0.991, capital: 0.604,
      capitalised: 0.523, inner_capital: 1.566, digits: 1.602, space_before_digit: 0.174,
      symbols: 0.535, symbol: 0.446, json_symbols: 0.0, line_break: 1.653, indent: 1.303,
      accent: 5.147, other_alphabet: 0.771, sign: 1.175, east_asian_or_emoji: 1.64}
  openai:                         # o200k_base; we assume that later models still use it
    error: {median: 0.06, p95: 0.36, not_english: 0.5}
    weights: {
      word: 0.931, five_letters: 0.125, nine_letters: 0.203, three_consonants: 0.63, capital: 0.02,
      capitalised: 0.375, inner_capital: 0.367, digits: 1.41, space_before_digit: 1.368,
      symbols: 0.142, symbol: 0.385, json_symbols: 0.357, line_break: 0.801, indent: 0.574,
      accent: 2.148, other_alphabet: 0.429, sign: 1.192, east_asian_or_emoji: 0.919}
# Tools whose text the vendor supplies, by `type` without its date. Source: Anthropic's Pricing page.
built_in_tools:
  bash: {claude-3: 244, claude-4.7: 325, openai: 244}
  text_editor: {claude-3: 700, claude-4.7: 700, openai: 700}
  other: {claude-3: 700, claude-4.7: 700, openai: 700}   # assumed: like the text editor
