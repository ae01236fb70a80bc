"""Reads the three places where a user sets the model, and checks each value."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.core.text import decode
from sergeant_lsp.semantic.routes.addresses import base_address, is_loopback
from sergeant_lsp.workspace.home import config_folder
from sergeant_lsp.workspace.reading import read_file

MAX_SETTING_NUMBER = 10**9

_PREFIX = "SERGEANT_LLM_"
_SWITCHES = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


class Layer:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        self.spellings: dict[str, str] = {}
        """Each setting as the user wrote it, and where."""


def user_layers(editor_section: Mapping[str, object] | None) -> list[Layer]:
    """The strongest first."""
    path = config_folder() / "config.toml"
    variables = ((name, text) for name, text in os.environ.items() if name.startswith(_PREFIX))
    return [
        _table_layer(editor_section or {}, "the editor's sergeant.llm"),
        _layer((name, name.removeprefix(_PREFIX), text) for name, text in variables),
        _table_layer(_config(path), f"{path}: llm"),
    ]


def _config(path: Path) -> dict[str, Any]:
    try:
        text = decode(read_file(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise SergeantError(f"{path}: {error.strerror}") from None
    import tomllib  # Unlike rtoml's, its errors never quote the line, which may hold the key.

    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SergeantError(f"{path}: not valid TOML: {error}") from None
    for name in document.keys() - {"llm"}:
        raise SergeantError(f"{path}: {name!r} is unknown; the model's settings go under [llm]")
    return document


def _table_layer(section: Mapping[str, object], place: str) -> Layer:
    table = section.get("llm") or {}
    if not isinstance(table, Mapping):
        raise SergeantError(f"{place}: should be a table of settings")
    return _layer((f"{place}.{name}", name, value) for name, value in table.items())


def _layer(entries: Iterable[tuple[str, str, object]]) -> Layer:
    layer = Layer()
    for spelling, written, value in entries:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", written).lower()
        value = value.strip() if isinstance(value, str) else value
        if value in (None, "", [], {}):  # What editors and CI send for a setting left unset.
            continue
        try:
            if name not in _READERS:
                raise ValueError(_why_unknown(name))
            if name in layer.values:
                raise ValueError(f"repeats {layer.spellings[name]}")
            value = _READERS[name](value)
        except ValueError as error:
            # Values are never repeated: a key may have been pasted in the wrong place.
            raise SergeantError(f"{spelling}: {error}") from None
        if value is not None:
            layer.values[name], layer.spellings[name] = value, spelling
    return layer


def _why_unknown(name: str) -> str:
    from difflib import get_close_matches

    if close := get_close_matches(name, _READERS, n=1):
        return f"unknown setting; did you mean {close[0]}?"
    return f"unknown setting; the settings are {', '.join(_READERS)}"


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or not value.strip().isprintable():
        raise ValueError("should be one line of text")
    return value.strip()


def _one_of(*words: str) -> Callable[[object], str | None]:
    def read(value: object) -> str | None:
        for word in words:
            if str(value).lower().replace("-", "_") == word.replace("-", "_"):
                return None if word == "auto" else word
        raise ValueError(f"should be {', '.join(words[:-1])} or {words[-1]}")

    return read


def _switch(value: object) -> bool | None:
    word = str(value).lower()
    if word != "auto" and word not in _SWITCHES:
        raise ValueError("should be true, false or auto")
    return _SWITCHES.get(word)


def _seconds(value: object) -> float:
    if not re.fullmatch(r"\d*\.?\d+", str(value)) or not 0 < float(str(value)) < MAX_SETTING_NUMBER:
        raise ValueError("should be a number of seconds above 0")
    return float(str(value))


def _count(value: object) -> int:
    if not re.fullmatch(r"\d{1,10}", str(value)) or not 0 < int(str(value)) <= MAX_SETTING_NUMBER:
        raise ValueError("should be a whole number above 0, in digits alone")
    return int(str(value))


def _key(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[!-~]+", value):
        raise ValueError("should be text in ASCII, without spaces or line breaks")
    return value


def _address(value: object) -> str:
    return base_address(_text(value))


def _loopback_address(value: object) -> str:
    if not is_loopback(address := _address(value)):
        raise ValueError("should be on this machine; for another one, set the base URL")
    return address


def _names(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        value = [name for name in value.split(",") if name.strip()]
    if not isinstance(value, list | tuple):
        raise ValueError("should be a list of models")
    return tuple(map(_text, value))


def _officer_models(value: object) -> dict[str, str]:
    if isinstance(value, str):
        pairs = (pair.partition("=") for pair in _names(value))
        value = {officer.strip(): model for officer, _, model in pairs}
    if not isinstance(value, Mapping) or value.keys() - OFFICERS:
        raise ValueError(f"should pair models with officers, which are {', '.join(OFFICERS)}")
    return {officer: _text(model) for officer, model in value.items()}


_READERS: dict[str, Callable[[object], object]] = {
    "enabled": _switch,
    "policy": _one_of("preferred", "required", "disabled"),
    "provider": _one_of("auto", "fcc", "ollama", "lm-studio", "configured"),
    "protocol": _one_of("auto", "responses", "chat_completions"),
    "base_url": _address,
    "api_key": _key,
    "model": _text,
    "preferred_models": _names,
    "council": _one_of("adaptive", "always", "single"),
    "challenger_model": _text,
    "officer_models": _officer_models,
    "timeout_seconds": _seconds,
    "context_tokens": _count,
    "max_output_tokens": _count,
    "max_input_chars": _count,
    "max_file_chars": _count,
    "budget_requests": _count,
    "budget_tokens": _count,
    "budget_seconds": _seconds,
    "drafts": _switch,
    "background": _switch,
    "fcc_url": _loopback_address,
    "ollama_url": _loopback_address,
    "lm_studio_url": _loopback_address,
}
"""Each gives None for `auto`, which leaves the setting to the next layer, or raises ValueError."""
