"""Models' names, which every provider spells in its own way."""

import re
from collections.abc import Sequence
from functools import lru_cache

_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|whisper|moderation|dall-e|transcribe|realtime|diffusion|minilm"
    r"|(?<![a-z])(?:tts|audio|image|sora|bge|babbage|davinci)(?![a-z])"
)
_PACKAGING = re.compile(
    r"(?:[-_.:@](?:latest|cloud|free|gguf|mlx|awq|gptq|b?fp?\d+|\d+bit|i?q\d(?:_[a-z0-9]+)*)"
    r"|:\d+)+$"
)


def rank(name: str, preferred: Sequence[str]) -> int:
    """The model's place in the order of preference; one past its end if it has none."""
    places = (place for place, wanted in enumerate(preferred) if is_spelling(name, wanted))
    return next(places, len(preferred))


def is_spelling(name: str, wanted: str) -> bool:
    """`z-ai/glm-5.2`, `glm-5p2` and `GLM-5.2-GGUF:Q4_K_M` are GLM-5.2. `kimi-k2.5` is not K2."""
    bare = _bare(name)
    imitation = "distill" in bare and "distill" not in wanted.lower()
    return not imitation and _pattern(wanted).match(bare) is not None


def identity(name: str) -> str:
    """The same for one model under two providers, or in two quantisations."""
    return re.sub(r"[-_.: ]", "", _PACKAGING.sub("", _bare(name)))


def may_chat(name: str) -> bool:
    """For servers that list every kind of model and mark none."""
    return not _NOT_FOR_CHAT.search(name.lower())


def is_cloud(name: str) -> bool:
    return name.lower().removesuffix(":latest").endswith((":cloud", "-cloud"))


def _bare(name: str) -> str:
    return re.sub(r"(?<=\d)p(?=\d)", ".", re.split(r"[/\\]", name.lower())[-1])


@lru_cache(maxsize=64)
def _pattern(wanted: str) -> re.Pattern[str]:
    parts = re.findall(r"[^\W\d_]+|\d+", _bare(wanted))
    if not parts:
        return re.compile(r"(?!)")
    spelled = r"[-_.: ]?".join(rf"{part}(?!\d)" if part.isdigit() else part for part in parts)
    publisher = r"(?:[a-z]+[-_.]){0,3}"
    later_version = r"\.\d|[-_]\d(?![a-z0-9])" if parts[-1].isdigit() else r"(?!)"
    return re.compile(rf"{publisher}{spelled}(?![a-z]|{later_version})")
