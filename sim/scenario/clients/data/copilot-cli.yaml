title: Copilot CLI
version: 1.0.102
read_on: "2027-01-02"
logs:
  places:
    - [$COPILOT_HOME/session-state/*/events.jsonl, ~/.copilot/session-state/*/events.jsonl]
    - [$COPILOT_HOME/session-store.db, ~/.copilot/session-store.db]
  levers:
    standard_speed: choose the model's id without -fast
    compact: >-
      set the undocumented COPILOT_BACKGROUND_COMPACTION_THRESHOLD to {trigger} divided by the
      session's token limit
    model: pass --model {model}
  leaves: {summary: 2000, reattach: 0}
