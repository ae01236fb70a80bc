"""Asks a server what it is and which models it has. No code is sent."""

from collections.abc import Callable, Collection, Sequence
from time import monotonic
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.semantic.routes.addresses import Key, is_loopback, root_of
from sergeant_lsp.semantic.routes.documents import Document, at
from sergeant_lsp.semantic.routes.failures import (
    ModelFailure,
    TimedOut,
    Unauthorised,
    Unreachable,
)
from sergeant_lsp.semantic.routes.models import Kind, Protocol, Server
from sergeant_lsp.semantic.routes.names import is_cloud, may_chat
from sergeant_lsp.semantic.routes.protocols import OPENAI_HOST, accepted
from sergeant_lsp.semantic.routes.settings import ModelSettings
from sergeant_lsp.semantic.routes.transport import Response, exchange

MAX_DISCOVERY_SECONDS = 3
MAX_SURVEY_SECONDS = 10
"""For a server that the user named."""
MAX_NAME_CHARACTERS = 200

_FCC_TOKEN = "freecc"
"""What Free Claude Code expects if its user turns authentication on and sets no token."""
_OWNERS: dict[str, Kind] = {"free-claude-code": "fcc", "llamacpp": "llama-server"}
_WINDOW_FIELDS = ("context_length", "context_window", "max_model_len", "max_context_length")
_SMALL_WINDOW = 4096
"""What Ollama's `/v1` allows on most machines, and what LM Studio loads a model with."""
USUAL_WINDOW = 128_000
_OLLAMA_WINDOW = 24_576
"""Holds a whole bundle, its brief and the reply. A model's maximum would exhaust the memory."""


class Listed(Struct, frozen=True):
    name: str
    window: int | None = None
    """As it is loaded now."""
    assumed_window: int = USUAL_WINDOW
    remote: bool = False
    """Ollama may pass its requests to another host."""
    ready: bool = False
    """Loaded already, or the server's default."""
    weights: str = ""
    chats: bool = True


class Survey(Struct, frozen=True):
    server: Server
    models: Sequence[Listed] = ()
    failure: ModelFailure | None = None
    """Why it cannot be used."""


_Get = Callable[[str], Document]


def survey(provider: str, address: str, settings: ModelSettings, checkpoint: Checkpoint) -> Survey:
    server = Server(provider, address, key=settings.key_for(address))
    found = _surveyed(server, settings, checkpoint)
    if isinstance(found.failure, Unauthorised) and settings.provider == "fcc" and not server.key:
        again = _surveyed(replace(server, key=Key(_FCC_TOKEN, address)), settings, checkpoint)
        return found if again.failure else again
    return found


def described(
    server: Server, listed: Listed, settings: ModelSettings, checkpoint: Checkpoint
) -> Listed:
    """Only `/api/show` tells whether an Ollama model chats, and how much it can read."""
    if server.kind != "ollama":
        return listed
    url, deadline = f"{root_of(server.base_url)}/api/show", monotonic() + MAX_SURVEY_SECONDS
    shown = _fetch(server, url, {"model": listed.name}, deadline, checkpoint)
    facts = at(shown, dict, "model_info")
    most = at(facts, int, f"{at(facts, str, 'general.architecture')}.context_length")
    most = most or max(
        (at(facts, int, n) for n in facts if n.endswith(".context_length")), default=0
    )
    remote = listed.remote or bool(shown.get("remote_host"))
    # Asking for the window that is loaded spares a reload.
    wanted = USUAL_WINDOW if remote else max(_OLLAMA_WINDOW, listed.window or 0)
    wanted = settings.context_tokens or wanted
    capabilities = at(shown, list, "capabilities")
    chats = "completion" in capabilities if capabilities else may_chat(listed.name)
    return replace(listed, window=min(wanted, most or wanted), remote=remote, chats=chats)


def leaves_machine(server: Server, listed: Listed) -> bool:
    """FCC's fallbacks may send any model's request to a remote one."""
    fcc = server.kind == "fcc" or (server.kind, server.provider) == ("other", "fcc")
    return fcc or listed.remote or not is_loopback(server.base_url)


def _surveyed(server: Server, settings: ModelSettings, checkpoint: Checkpoint) -> Survey:
    named = settings.provider != "auto" or settings.base_url
    seconds = min(MAX_SURVEY_SECONDS if named else MAX_DISCOVERY_SECONDS, settings.timeout_seconds)
    deadline = monotonic() + seconds
    root = root_of(server.base_url)

    def get(url: str, fatal: Collection[type] = (Unreachable, TimedOut)) -> Document:
        """Empty if the server has no such list."""
        try:
            return _fetch(server, url, None, deadline, checkpoint)
        except ModelFailure as failure:
            if type(failure) in fatal:
                raise
            return {}

    try:
        bare = not urlsplit(server.base_url).path
        first = f"{root}/v1/models" if bare else f"{server.base_url}/models"
        listing = get(first, (Unreachable, TimedOut, Unauthorised))
        if bare and "data" in listing:
            server = replace(server, base_url=f"{root}/v1")
        elif bare:
            listing = get(f"{root}/models")
        kind, models = _identified(server, listing, get)
    except TimedOut as failure:
        # A gateway may be slow to list and still answer. Ollama, which must be told apart, is not.
        if not (settings.base_url and settings.model and server.provider == "configured"):
            return Survey(server, failure=failure)
        kind, models = "other", []
    except (Unreachable, Unauthorised) as failure:
        return Survey(server, failure=failure)
    server = replace(server, kind=kind, protocol=_protocol(kind, server, settings))
    return Survey(server, [model for model in models if _is_name(model.name, server)])


def _identified(server: Server, listing: Document, get: _Get) -> tuple[Kind, list[Listed]]:
    """By how it answers, and not by its port or its setting, which may be wrong."""
    root, entries = root_of(server.base_url), at(listing, list, "data")
    kind = _OWNERS.get(at(entries, str, 0, "owned_by"))
    if kind == "fcc" or (not kind and server.provider == "fcc" and "data" in listing):
        # The plain list has aliases, and each model twice.
        view = get(f"{server.base_url}/models?view=responses")
        default = view.get("default_model_id")
        return "fcc", [_entry(entry, default) for entry in at(view, list, "data")]
    if not kind and urlsplit(root).hostname != OPENAI_HOST:
        if "models" in (tags := get(f"{root}/api/tags")) and "data" not in tags:
            return "ollama", _ollama_models(tags, get(f"{root}/api/ps"))
        if at(own := get(f"{root}/api/v1/models"), str, "models", 0, "key"):
            return "lm-studio", _lm_studio_models(own)
        if at(entries, str, 0, "owned_by") == "organization_owner" or own.get("models") == []:
            older = at(get(f"{root}/api/v0/models"), list, "data")
            return "lm-studio", [*map(_older_lm_studio_model, older or entries)]
    return kind or "other", [*map(_entry, entries)]


def _entry(entry: object, default: object = None) -> Listed:
    name = at(entry, str, "id")
    windows = [at(entry, int, "meta", "n_ctx"), *(at(entry, int, f) for f in _WINDOW_FIELDS)]
    if at(entry, str, "contextWindowSource") != "default":
        windows.append(at(entry, int, "contextWindow"))
    # Without Ollama's own API, its remote models look like the others.
    proxied_ollama = at(entry, str, "owned_by") == "library"
    return Listed(
        name,
        window=next((window for window in windows if window > 0), None),
        assumed_window=_SMALL_WINDOW if proxied_ollama else USUAL_WINDOW,
        remote=proxied_ollama or is_cloud(name),
        ready=name == default,
        chats=may_chat(name),
    )


def _ollama_models(tags: Document, running: Document) -> list[Listed]:
    loaded = {at(m, str, "name"): at(m, int, "context_length") for m in at(running, list, "models")}
    return [
        Listed(
            name := at(entry, str, "name") or at(entry, str, "model"),
            window=loaded.get(name),
            remote=is_cloud(name)
            or any(at(entry, str, f) for f in ("remote_host", "remote_model")),
            ready=name in loaded,
            weights=at(entry, str, "digest"),
        )
        for entry in at(tags, list, "models")
    ]


def _lm_studio_models(listing: Document) -> list[Listed]:
    return [
        Listed(
            at(entry, str, "key"),
            window=at(entry, int, "loaded_instances", 0, "config", "context_length") or None,
            assumed_window=min(
                at(entry, int, "max_context_length") or _SMALL_WINDOW, _SMALL_WINDOW
            ),
            ready=bool(at(entry, list, "loaded_instances")),
            chats=at(entry, str, "type") in ("llm", "vlm"),
        )
        for entry in at(listing, list, "models")
    ]


def _older_lm_studio_model(entry: object) -> Listed:
    return Listed(
        name := at(entry, str, "id"),
        window=at(entry, int, "loaded_context_length") or None,
        assumed_window=_SMALL_WINDOW,
        ready=at(entry, str, "state") == "loaded",
        chats=may_chat(name) and may_chat(at(entry, str, "type")),
    )


def _protocol(kind: Kind, server: Server, settings: ModelSettings) -> Protocol:
    if kind == "ollama":  # Whatever the setting: its other protocols drop what does not fit.
        return "ollama"
    if kind == "fcc":
        return "responses"
    if settings.protocol != "auto":
        return settings.protocol
    responds = server.provider == "fcc" or urlsplit(server.base_url).hostname == OPENAI_HOST
    return "responses" if responds else "chat_completions"


def _is_name(name: str, server: Server) -> bool:
    leaks = server.key and server.key.hidden_in_answer(name) != name
    return 0 < len(name) <= MAX_NAME_CHARACTERS and name.isprintable() and not leaks


def _fetch(
    server: Server, url: str, body: object | None, deadline: float, checkpoint: Checkpoint
) -> Document:
    def read(response: Response) -> Document:
        return next(iter(accepted(server, response)), {})

    return exchange(server, url, body, read, deadline, checkpoint)
