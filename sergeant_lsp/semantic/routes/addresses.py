"""Servers' addresses, and the key that belongs to one of them."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

_SHORTEST_REAL_KEY = 12
"""Local servers take a placeholder such as `ollama`, which is also a word in honest answers."""


class Key:
    """Not a dataclass, so that no encoder and no repr can spell it out."""

    __slots__ = ("address", "value")

    def __init__(self, value: str, address: str | None) -> None:
        self.value = value
        self.address = address
        """The only address that gets it."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Key) and (self.value, self.address) == (other.value, other.address)

    def __hash__(self) -> int:
        return hash(self.address)

    def hidden_in_error(self, text: str) -> str:
        escaped = self.value.replace("\\", "\\\\").replace('"', '\\"')
        for spelling in (escaped.replace("/", "\\/"), escaped, self.value):
            text = text.replace(spelling, "***")
        return text

    def hidden_in_answer(self, text: str) -> str:
        return self.hidden_in_error(text) if len(self.value) >= _SHORTEST_REAL_KEY else text


def base_address(written: str) -> str:
    """One spelling of a base URL. Raises ValueError, which does not repeat a possible secret."""
    problem = "should be an http:// or https:// URL, such as http://127.0.0.1:8080/v1"
    try:
        url = urlsplit(written)
        host, port = url.hostname, url.port
    except ValueError:
        raise ValueError(problem) from None
    if url.scheme not in ("http", "https") or not host or re.search(r"[\s\\]", written):
        raise ValueError(problem)
    if "@" in url.netloc or url.query or url.fragment:
        raise ValueError("should have no password, query or fragment; a key has its own setting")
    host = f"[{host}]" if ":" in host else host
    usual = port in (None, 443 if url.scheme == "https" else 80)
    path = re.sub(r"/(chat/completions|responses)$", "", url.path.rstrip("/"))
    return f"{url.scheme}://{host}{'' if usual else f':{port}'}{path}"


def root_of(address: str) -> str:
    """Where a server keeps its own API, beside the common one."""
    return address.removesuffix("/v1")


def is_loopback(address: str) -> bool:
    host = (urlsplit(address).hostname or "").rstrip(".")
    if host == "localhost" or host.endswith(".localhost"):
        return True
    try:
        number = ip_address(host)
    except ValueError:
        return re.fullmatch(r"127(\.\d+){1,2}", host) is not None  # As in 127.1.
    number = getattr(number, "ipv4_mapped", None) or number
    return number.is_loopback or number.is_unspecified
