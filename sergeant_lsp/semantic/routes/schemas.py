"""JSON Schemas as OpenAI's strict mode wants them."""

from collections.abc import Mapping
from typing import Any


def strict(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Every field is required and no other is allowed; one that was optional may be null."""
    result = {word: value for word, value in schema.items() if word != "default"}
    if "items" in schema:
        result["items"] = strict(schema["items"])
    if "anyOf" in schema:
        result["anyOf"] = [*map(strict, schema["anyOf"])]
    if "properties" in schema:
        required = schema.get("required", ())
        result["properties"] = {
            name: strict(part) if name in required else {"anyOf": [strict(part), {"type": "null"}]}
            for name, part in schema["properties"].items()
        }
        result |= {"required": [*schema["properties"]], "additionalProperties": False}
    return result
