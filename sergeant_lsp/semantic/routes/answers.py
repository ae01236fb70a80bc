"""Finds the JSON in what a model wrote, or says why there is none."""

import json
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from sergeant_lsp.semantic.routes.documents import Document, parsed
from sergeant_lsp.semantic.routes.failures import CutOff, Empty, NotJson, OffSchema, Refused
from sergeant_lsp.semantic.routes.protocols import Completion

MAX_THINKING_TAGS = 20

_END_OF_THINKING = re.compile(r"</think(?:ing)?>")
_START = re.compile(r"(?m)(?:^[ \t]*|```(?i:json)?[ \t]*)(?=\{|\[\s*[]{])")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_TYPES = {"array": list, "object": dict, "string": str}


def answer(
    completion: Completion,
    schema: Mapping[str, Any],
    reply_tokens: int,
    hide_key: Callable[[str], str],
) -> Document:
    text = completion.text.strip().lstrip("\ufeff")
    if completion.refused:
        raise Refused("the model refused to answer")
    if not text and parsed(completion.reasoning) is not None:  # As LM Studio may deliver it.
        text = completion.reasoning
    # Some servers call a reply complete although it stopped at the limit.
    at_limit = completion.output_tokens >= reply_tokens and parsed(text) is None
    value = None if completion.cut or at_limit else _json_in(text)
    if value is None:
        last = _END_OF_THINKING.split(text)[-1].strip()
        if completion.cut or at_limit or _is_unfinished(last):
            why = f" at its limit of {reply_tokens:,} tokens" if at_limit else ""
            raise CutOff(f"the model's reply was cut off{why}", hide_key(text))
        if not last:
            raise Empty("the model's reply was empty")
        raise NotJson("the model's reply was not JSON")
    try:
        return _checked(_tidied(value, hide_key), schema)
    except RecursionError:
        raise OffSchema("the model's reply is nested too deeply") from None


def _json_in(text: str) -> object:
    """The one value on lines of its own that no reasoning follows.

    A draft within the reasoning, or an example within a sentence, is not an answer. The whole
    text is tried first, as quoted code may hold the tag that ends the reasoning.
    """
    tags = islice(_END_OF_THINKING.finditer(text), MAX_THINKING_TAGS)
    starts = [0] * (not text.startswith("<think")) + [tag.end() for tag in tags]
    for rest in (text[start:] for start in starts):
        if opening := _START.search(rest):
            try:
                value, end = _DECODER.raw_decode(rest, opening.end())
            except (ValueError, RecursionError):
                continue
            after = rest[end:]
            alone = not after.partition("\n")[0].strip(" \t\r`")
            if alone and not _END_OF_THINKING.search(after) and not _START.search(after):
                return value
    return None


def _is_unfinished(text: str) -> bool:
    if opening := _START.search(text):
        try:
            _DECODER.raw_decode(text, opening.end())
        except json.JSONDecodeError as error:
            return error.msg.startswith("Unterminated") or error.pos >= len(text)
        except (ValueError, RecursionError):
            return False
    return text.startswith("<think")


def _tidied(value: object, hide_key: Callable[[str], str]) -> object:
    """Drops the nulls that strict schemas bring, and the half characters that nothing encodes."""
    if isinstance(value, dict):
        kept = ((name, item) for name, item in value.items() if item is not None)
        return {_tidied(name, hide_key): _tidied(item, hide_key) for name, item in kept}
    if isinstance(value, list):
        return [_tidied(item, hide_key) for item in value]
    return hide_key(value).encode(errors="replace").decode() if isinstance(value, str) else value


def _checked(value: object, schema: Mapping[str, Any]) -> Document:
    if not isinstance(value, dict) or not value:
        raise OffSchema("the model's reply is not the object that was asked for")
    for name in schema.get("required", ()):
        wanted = _TYPES.get(str(schema.get("properties", {}).get(name, {}).get("type")), object)
        if name not in value or not isinstance(value[name], wanted):
            raise OffSchema(f"the model's reply has no usable `{name}`")
    return value
