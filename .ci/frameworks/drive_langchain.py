"""Record the prompts that LangChain's `create_agent` sends."""

from fake_chat import run


def drive(snippet: str, job: dict) -> list[dict]:
    """Run the `agent` that the snippet builds from `model`, `tools` and `system_prompt`."""
    return run(snippet, job)
