"""The user's settings for the model. A project's files never reach them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import Officer
from sergeant_lsp.semantic.routes.addresses import Key, root_of
from sergeant_lsp.semantic.routes.choices import read_choices
from sergeant_lsp.semantic.routes.layers import Layer, user_layers
from sergeant_lsp.semantic.routes.models import Offer

Policy = Literal["preferred", "required", "disabled"]

_OF_ONE_ENDPOINT = frozenset(
    {"provider", "base_url", "protocol", "model", "challenger_model", "officer_models",
     "context_tokens"}
)  # fmt: skip
_CONTRADICTIONS = (
    (("enabled", False), ("policy", "required")),
    (("enabled", True), ("policy", "disabled")),
    (("provider", "fcc"), ("protocol", "chat_completions")),
)


@dataclass(frozen=True)
class ModelSettings:
    policy: Policy = "preferred"
    """Already `disabled` where `enabled` is false."""
    provider: str = "auto"
    protocol: Literal["auto", "responses", "chat_completions"] = "auto"
    base_url: str | None = None
    key: Key | None = None
    model: str | None = None
    preferred_models: tuple[str, ...] = (
        "GLM-5.2", "Qwen3-Coder-Next", "Kimi K2.5", "GLM-5.1", "Qwen3-Coder", "Kimi K2",
    )  # fmt: skip
    council: Literal["adaptive", "always", "single"] = "adaptive"
    challenger_model: str | None = None
    officer_models: Mapping[Officer, str] = field(default_factory=dict)
    timeout_seconds: float = 90
    """For one `ask`, retries included."""
    context_tokens: int | None = None
    """The window to ask Ollama for, and to assume where a server does not say."""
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
    fcc_url: str = "http://127.0.0.1:8082/v1"
    ollama_url: str = "http://127.0.0.1:11434/v1"
    lm_studio_url: str = "http://127.0.0.1:1234/v1"
    accepted: Offer | None = None
    """The remembered offer that `provider` and `model` come from."""

    @property
    def addresses(self) -> dict[str, str]:
        """Every address that may be asked, by provider."""
        if self.base_url:
            return {"configured" if self.provider == "auto" else self.provider: self.base_url}
        usual = {"fcc": self.fcc_url, "ollama": self.ollama_url, "lm-studio": self.lm_studio_url}
        return {name: url for name, url in usual.items() if self.provider in ("auto", name)}

    def key_for(self, address: str) -> Key | None:
        key = self.key
        return key if key and key.address and root_of(key.address) == root_of(address) else None


def model_settings(editor_section: Mapping[str, object] | None = None) -> ModelSettings:
    """From the editor's user-level `sergeant` section, else the environment, else the user's
    config file. Raises SergeantError for a bad value or a contradiction."""
    layers = user_layers(editor_section)
    merged = _merged(layers)
    _check(merged)
    settings = replace(_settings(merged), key=_key(layers))
    if settings.policy == "disabled":
        return settings
    choices = read_choices()
    if settings.background is None:
        settings = replace(settings, background=choices.background)
    return accepting(settings, choices.route) if choices.route else settings


def accepting(settings: ModelSettings, offer: Offer) -> ModelSettings:
    """The same settings if they have moved on from the offer, to another address or model."""
    offered_here = root_of(settings.addresses.get(offer.provider, "")) == root_of(offer.base_url)
    if not offered_here or (settings.model and offer.model):
        return settings
    model = settings.model or offer.model
    return replace(settings, provider=offer.provider, model=model, accepted=offer)


def _merged(layers: Sequence[Layer]) -> Layer:
    """What a weaker layer says of its own endpoint does not apply to a stronger layer's."""
    merged = Layer()
    for layer in layers:
        elsewhere = _another_endpoint(merged.values, layer.values)
        for name, value in layer.values.items():
            if name not in merged.values and not (elsewhere and name in _OF_ONE_ENDPOINT):
                merged.values[name], merged.spellings[name] = value, layer.spellings[name]
    return merged


def _another_endpoint(strong: Mapping[str, Any], weak: Mapping[str, Any]) -> bool:
    if not all(layer.keys() & {"provider", "base_url"} for layer in (strong, weak)):
        return False
    if "base_url" in strong and "base_url" in weak:
        return root_of(strong["base_url"]) != root_of(weak["base_url"])
    if strong.get("provider") == "configured" and "base_url" in weak:
        return False
    return bool(strong.get("provider", "configured") != weak.get("provider", "configured"))


def _check(merged: Layer) -> None:
    values, spellings = merged.values, merged.spellings
    for pair in _CONTRADICTIONS:
        if all(values.get(name) == value for name, value in pair):
            first, second = (f"{spellings[name]}={str(value).lower()}" for name, value in pair)
            raise SergeantError(f"{first} contradicts {second}")
    if key := values.get("api_key"):
        for name in _OF_ONE_ENDPOINT & values.keys():
            if Key(key, None).hidden_in_answer(shown := str(values[name])) != shown:
                raise SergeantError(f"{spellings[name]}: holds the key, and is shown in reports")
    off = values.get("enabled") is False or values.get("policy") == "disabled"
    if values.get("provider") == "configured" and "base_url" not in values and not off:
        raise SergeantError(f"{spellings['provider']}=configured needs a base URL")


def _settings(merged: Layer) -> ModelSettings:
    values = {name: value for name, value in merged.values.items() if name != "api_key"}
    if values.pop("enabled", None) is False:
        values["policy"] = "disabled"
    return ModelSettings(**values)


def _key(layers: Sequence[Layer]) -> Key | None:
    """A key is for the endpoint that its own layer names, or else a weaker one. So a stronger
    layer that points elsewhere cannot take the key along, and discovery never gets it."""
    for index, layer in enumerate(layers):
        if "api_key" in layer.values:
            addresses = [*_settings(_merged(layers[index:])).addresses.values()]
            return Key(layer.values["api_key"], addresses[0] if len(addresses) == 1 else None)
    return None
