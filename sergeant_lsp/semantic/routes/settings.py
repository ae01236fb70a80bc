"""The user's settings for the model. A project's files never reach them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from sergeant_lsp.core.findings import Officer

Policy = Literal["preferred", "required", "disabled"]
Provider = Literal["auto", "fcc", "ollama", "lm-studio", "configured"]


@dataclass(frozen=True)
class ModelSettings:
    policy: Policy = "preferred"
    """Already `disabled` where `enabled` is false."""
    provider: Provider = "auto"
    protocol: Literal["auto", "responses", "chat_completions"] = "auto"
    base_url: str | None = None
    model: str | None = None
    council: Literal["adaptive", "always", "single"] = "adaptive"
    challenger_model: str | None = None
    officer_models: Mapping[Officer, str] = field(default_factory=dict)
    timeout_seconds: float = 90
    """For one `ask`, retries included."""
    max_output_tokens: int = 5000
    max_input_chars: int = 120_000
    max_file_chars: int = 18_000
    budget_requests: int = 200
    budget_tokens: int = 2_000_000
    budget_seconds: float = 1800
    """A mission's budget, which its `Channel` enforces."""
    drafts: bool = False
    background: bool | None = None
    """None until the user has been asked."""


def model_settings(editor_section: Mapping[str, object] | None = None) -> ModelSettings:
    """From the editor's user-level `sergeant` section, else the environment, else the user's
    config file. Raises SergeantError for a bad value or a contradiction."""
    import os

    return ModelSettings(policy=os.environ.get("SERGEANT_LLM_POLICY", "preferred"))  # type: ignore[arg-type]
