title: mini-swe-agent
version: 2.4.6
read_on: "2027-01-02"
logs:
  places:
    - [$MSWEA_GLOBAL_CONFIG_DIR/*.traj.json, $XDG_CONFIG_HOME/mini-swe-agent/*.traj.json,
       ~/.config/mini-swe-agent/*.traj.json]
    - [$MSWEA_GLOBAL_CONFIG_DIR/*.traj.json, ~/Library/Application Support/mini-swe-agent/*.traj.json]
  levers:
    cache_5m: {anthropic: set model.set_cache_control to default_end}
    cache_off: {anthropic: set model.set_cache_control to null}
    model: pass -m {model}
  leaves: {summary: 3000, reattach: 0}
