"""Reads and validates the settings that one folder's files hold."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, lru_cache
from itertools import product
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any, get_args, get_origin, get_type_hints

import msgspec

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.missions import GATE_RULES
from sergeant_lsp.core.settings import Settings

if TYPE_CHECKING:
    from pydantic import TypeAdapter, ValidationError

Table = dict[str, Any]
Key = tuple[str | int, ...]

_SERGEANT_TABLE = re.compile(
    r"""(?m)^[ \t\[]*(?:["']?tool["']?\s*\.\s*["']?sergeant["']?(?![\w-]))"""
)
_PLAIN_NAME = re.compile(r"[a-z][a-z0-9-]*")
_USER_LEVEL_WORDS = frozenset(
    {"llm", "endpoint", "url", "host", "proxy", "provider", "key", "apikey", "token", "command",
     "program", "executable", "interpreter", "plugin", "plugins"}
)  # fmt: skip


class _BadKey(Exception):
    def __init__(self, key: Key, problem: str) -> None:
        self.key, self.problem = key, problem


def read_settings(
    files: Mapping[str, str], known_rules: Collection[str] | None = None
) -> Settings | None:
    """Given the path and text of a folder's settings files; None if they hold no Sergeant table."""
    merged: Table = {}
    holders: list[str] = []
    for path, text in files.items():
        table = _table(path, text)
        if table is None:
            continue
        holders.append(path)
        try:
            table = _respelled(table, Settings, ())
            _check(_validated(msgspec.json.encode(table)), known_rules)
            merged = _merged(merged, table, (), holders[0])
        except _BadKey as bad:
            within = ("tool", "sergeant") if path.endswith("pyproject.toml") else ()
            raise SergeantError(f"{path}: {_spelled((*within, *bad.key))}: {bad.problem}") from None
    return _validated(msgspec.json.encode(merged)) if holders else None


def _table(path: str, text: str) -> Table | None:
    shared = path.endswith("pyproject.toml")
    if shared and "sergeant" not in text:
        return None
    import rtoml

    try:
        document = rtoml.loads(text)
    except ValueError as error:
        if shared and not _SERGEANT_TABLE.search(text.replace("\r", "\n")):
            return None
        raise SergeantError(f"{path}: not valid TOML: {' '.join(str(error).split())}") from None
    if not shared:
        return document
    tools = document.get("tool")
    table = tools.get("sergeant") if isinstance(tools, dict) else None
    if table is not None and not isinstance(table, dict):
        raise SergeantError(f"{path}: tool.sergeant: must be a table")
    return table


def _respelled(value: Any, shape: Any, key: Key) -> Any:
    """Turns dashes to underscores in the keys that are fields, and not in those that are data."""
    origin, parts = get_origin(shape), get_args(shape)
    if isinstance(value, dict) and is_dataclass(shape):
        hints, names = get_type_hints(shape), [field.name for field in fields(shape)]
        table = {}
        for written, item in value.items():
            name = written.replace("-", "_")
            if name not in names:
                raise _BadKey((*key, written), _why_unknown(name, names))
            if name in table:
                raise _BadKey((*key, written), "is set twice, with dashes and with underscores")
            table[name] = _respelled(item, hints[name], (*key, written))
        return table
    if isinstance(value, dict) and origin is dict:
        return {name: _respelled(item, parts[1], (*key, name)) for name, item in value.items()}
    if isinstance(value, list) and origin in (list, tuple):
        return [_respelled(item, parts[0], (*key, index)) for index, item in enumerate(value)]
    if len(parts) == 2 and parts[1] is type(None):
        return _respelled(value, parts[0], key)
    return value


def _why_unknown(name: str, names: list[str]) -> str:
    if name == "tool":
        return "unknown key; only pyproject.toml puts its settings under [tool.sergeant]"
    if name == "model" or _USER_LEVEL_WORDS.intersection(name.lower().split("_")):
        return (
            "a project's files never choose an endpoint, a key or a program; "
            "set those in your editor's user settings or the environment"
        )
    return f"unknown key; the keys here are {', '.join(names).replace('_', '-')}"


@cache
def _adapter() -> "TypeAdapter[Settings]":
    from pydantic import TypeAdapter

    return TypeAdapter(Settings)


@lru_cache(maxsize=256)
def _validated(table: bytes) -> Settings:
    # Importing pydantic takes as long as reviewing a file, so it judges only doubtful settings.
    with suppress(msgspec.ValidationError):
        return msgspec.json.decode(table, type=Settings)
    from pydantic import ValidationError

    try:
        # As JSON, since strict validation then takes arrays for tuples and still no `true` for 1.
        return _adapter().validate_json(table, strict=True)
    except ValidationError as error:
        raise _first_problem(error, msgspec.json.decode(table)) from None


def _first_problem(error: "ValidationError", table: Table) -> _BadKey:
    """Pydantic reports each branch of a union apart, under a name that the user never wrote."""
    problems: dict[Key, list[str]] = {}
    for detail in error.errors():
        key: Key = ()
        value: Any = table
        for part in detail["loc"]:
            if isinstance(value, list) if isinstance(part, int) else _holds(value, part):
                key, value = (*key, part), value[part]
            elif detail["type"] == "missing":
                key = (*key, part)
        message = detail["msg"].removeprefix("Input ").removeprefix("Value error, ")
        problems.setdefault(key, []).append(message[:1].lower() + message[1:])
    key, messages = next(iter(problems.items()))
    return _BadKey(key, " or ".join(messages).replace(" or should be ", " or "))


def _holds(value: Any, name: str) -> bool:
    return isinstance(value, dict) and name in value


def _check(settings: Settings, known_rules: Collection[str] | None) -> None:
    if settings.officers == ():
        raise _BadKey(("officers",), "should name an officer, or every review would pass")
    for officer, threshold in settings.thresholds.items():
        if not 0 <= threshold <= 100:
            raise _BadKey(("thresholds", officer), "should be a confidence from 0 to 100")
    if settings.keep_reports < 1:
        raise _BadKey(("keep-reports",), "should be 1 or more")
    for key, _ in _in_rows(settings, "does"):
        raise _BadKey(key, "is only for Sergeant's own rows; use `takes` and `to`")
    for name, mission in settings.missions.items():
        if mission.scope == "installation":
            raise _BadKey(("missions", name, "scope"), "should be a part of the project")
        if not _PLAIN_NAME.fullmatch(name):
            raise _BadKey(("missions", name), "should be in lower-case letters, digits and dashes")
    for pattern in settings.evidence:
        if not pattern or PureWindowsPath(pattern).anchor or ".." in PureWindowsPath(pattern).parts:
            raise _BadKey(("evidence",), f"{pattern!r} should be a path inside the project")
    for key, expression in _in_rows(settings, "receiver", "typed"):
        try:
            re.compile(expression)
        except re.error as error:
            raise _BadKey(key, f"is not a regular expression: {error}") from None
    switched: list[tuple[Key, str]] = [
        (("rules", rule), rule) for rule in settings.rules if rule not in GATE_RULES
    ]
    for name, mission in settings.missions.items():
        switched += ((("missions", name, "rules"), rule) for rule in mission.rules)
    own = [custom.id for custom in settings.custom_rules]
    for index, name in enumerate(own):
        if name in (*(known_rules or ()), *own[:index]) or not _PLAIN_NAME.fullmatch(name):
            problem = "should be a new rule id, in lower-case letters, digits and dashes"
            raise _BadKey(("custom-rules", index, "id"), problem)
    for key, rule in (*switched, *_in_rows(settings, "rule", "rules", "harmless")):
        if known_rules is not None and rule not in known_rules and rule not in own:
            raise _BadKey(key, f"unknown rule {rule!r}; `sergeant rules` lists them")
    for pattern in settings.include:
        if pattern in settings.exclude:
            raise _BadKey(("include",), f"{pattern!r} is in exclude too")


def _in_rows(settings: Settings, *names: str) -> Iterator[tuple[Key, str]]:
    """Each string that the rows of `models` hold under one of these names."""
    for kind, rows in vars(settings.models).items():
        for (index, row), name in product(enumerate(rows), names):
            held = getattr(row, name, None)
            for value in (held,) if isinstance(held, str) else held or ():
                yield ("models", kind, index, name), value


def _merged(first: Table, second: Table, key: Key, first_path: str) -> Table:
    merged = dict(first)
    for name, value in second.items():
        other = merged.setdefault(name, value)
        if isinstance(value, dict) and isinstance(other, dict):
            merged[name] = _merged(other, value, (*key, name), first_path)
        elif other != value:
            raise _BadKey((*key, name), f"contradicts {first_path}; set it in one of them")
    return merged


def _spelled(key: Key) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)
    return " ".join("".join(parts).removeprefix(".").split())
