"""Record the prompts that deepagents' `create_deep_agent` sends.

A scripted tool replaces the built-in one of the same name, so `task` starts no sub-agent.
"""

from fake_chat import run


def drive(snippet: str, job: dict) -> list[dict]:
    """Run the `agent` that the snippet builds from `model`, `tools` and `system_prompt`."""
    return run(snippet, job)
