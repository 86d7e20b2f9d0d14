# Where a log has only a placeholder for a response's output: how much of the next prompt's growth
# we take to be that output. The first entry that names one of the response's tools applies.
# Source: 7,500 public Claude requests with true output counts (docs/validation.md), 2027-01-02.
- {tools: [edit, multiedit, write, notebookedit, todowrite, taskcreate, apply_patch], share: 0.87}
- {tools: [read, glob, grep, skill, webfetch, websearch], share: 0.5, most: 600}
- {share: 0.5, most: 2000}
