"""Picks the models of a route from what the servers have, and says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sergeant_lsp.core.errors import Checkpoint
from sergeant_lsp.semantic.routes.addresses import is_loopback
from sergeant_lsp.semantic.routes.failures import ModelFailure, Unauthorised
from sergeant_lsp.semantic.routes.models import Model, Offer, Route, Routing, Server
from sergeant_lsp.semantic.routes.names import identity, is_cloud, is_spelling, rank
from sergeant_lsp.semantic.routes.settings import ModelSettings
from sergeant_lsp.semantic.routes.survey import (
    USUAL_WINDOW,
    Listed,
    Survey,
    described,
    leaves_machine,
)

MAX_PARALLEL_REQUESTS = 4
MAX_MODELS_DESCRIBED = 20
MAX_MODELS_NAMED = 5

_TAKES_TURNS = ("ollama", "lm-studio", "llama-server")
"""They queue requests, evict one model for the next, or share one window among their slots."""


def select(surveys: Sequence[Survey], settings: ModelSettings, checkpoint: Checkpoint) -> Routing:
    shelf = _Shelf(settings, checkpoint)
    for found in surveys:
        shelf.add(found)
    primary = shelf.named(settings.model) if settings.model else next(shelf.unnamed(), None)
    officers = {}
    for officer, name in settings.officer_models.items() if primary else ():
        if model := shelf.named(name):
            officers[officer] = model
        else:
            shelf.notes.append(f"{name} was not found, so the main model serves `{officer}`.")
    if not primary:
        notes = (*shelf.notes, *_key_notes(settings, [found.server for found in surveys]))
        return Routing("unavailable", shelf.why_none(), None, tuple(shelf.offers), notes)
    challenger = None if settings.council == "single" else shelf.challenger(primary)
    used = [model.server for model in (primary, challenger, *officers.values()) if model]
    in_turn = any(server.kind in _TAKES_TURNS for server in used)
    route = Route(primary, challenger, officers, 1 if in_turn else MAX_PARALLEL_REQUESTS)
    if primary.advises:
        shelf.offer(primary.server, primary.name, primary.leaves_machine, "only advises")
    notes = (*shelf.problems, *shelf.notes, *_key_notes(settings, used), *_caveats(route, settings))
    return Routing("ready", _why(primary, settings), route, tuple(shelf.offers), notes)


@dataclass
class _Shelf:
    """The models that the settings allow, and what is to be said of the others."""

    settings: ModelSettings
    checkpoint: Checkpoint
    servers: list[Server] = field(default_factory=list)
    models: list[tuple[Server, Listed]] = field(default_factory=list)
    offers: list[Offer] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    weights: dict[Model, str] = field(default_factory=dict)
    descriptions: dict[tuple[Server, Listed], Listed | None] = field(default_factory=dict)

    def add(self, found: Survey) -> None:
        server, settings = found.server, self.settings
        chosen = bool(settings.base_url) or settings.provider == server.provider
        locked = isinstance(found.failure, Unauthorised)
        if not chosen and server.provider == "fcc" and (server.kind == "fcc" or locked):
            fcc = Server("fcc", server.base_url, "fcc")
            self.offer(fcc, None, True, "may pass code to remote models, and is not used")
        elif found.failure:
            self.problems.append(f"{_capitalised(found.failure)}.")
        elif server.kind == "fcc" and server.provider != "fcc" and not settings.base_url:
            self.problems.append(f"{server} is not used until it is set as the base URL.")
        elif not chosen and server.kind == "other":
            if found.models:
                self.offer(server, None, True, "is unknown, may pass code on, and is not used")
        else:
            self.servers.append(server)
            self.models += [(server, listed) for listed in found.models]
            self.models.sort(key=lambda pair: (self._rank(pair[1].name), not pair[1].ready))
            remote = [
                listed for _, listed in self.models if listed.remote and listed in found.models
            ]
            for listed in remote[:MAX_MODELS_NAMED]:
                if self._needs_consent(server, listed) and not settings.model:
                    self.offer(
                        server, listed.name, True, "may run on another host, and is not used"
                    )

    def offer(self, server: Server, model: str | None, leaves: bool, state: str) -> None:
        subject = f"{model} on {server}" if model else _capitalised(server)
        setting = f"MODEL={model}" if model else f"PROVIDER={server.provider}"
        detail = f"{subject} {state} until you choose it (SERGEANT_LLM_{setting})."
        self.offers.append(Offer(server.provider, server.base_url, model, leaves, detail))

    def named(self, name: str) -> Model | None:
        """Naming a model chooses it. Only its exact name chooses one that Ollama passes on."""
        accepted = self.settings.accepted
        chosen_as_local = accepted and accepted.model == name and not accepted.leaves_machine
        for server, listed in self.models:
            if listed.name.lower() in (name.lower(), f"{name.lower()}:latest"):
                model = self._model(server, listed, chosen=True)
                if model and model.leaves_machine and chosen_as_local:
                    self.offer(server, listed.name, True, "is now remote, and is not used")
                elif model:
                    return model
        for server in self.servers:
            own = [listed for holder, listed in self.models if holder == server]
            if server.kind == "other":  # Its list may be partial, or missing.
                assumed = min((listed.assumed_window for listed in own), default=USUAL_WINDOW)
                return self._model(server, Listed(name, None, assumed, is_cloud(name)), chosen=True)
            if server.kind == "llama-server" and len(own) == 1 and self.settings.base_url:
                # It serves its one model under any name.
                return self._model(server, own[0], chosen=True)
        return next(self.unnamed(name), None)

    def unnamed(self, spelled: str | None = None) -> Iterator[Model]:
        """The best first, of those that need no consent."""
        for server, listed in self.models:
            fits = spelled is None or is_spelling(listed.name, spelled)
            if not fits or not listed.chats or self._needs_consent(server, listed):
                continue
            model = self._model(server, listed, chosen=spelled is not None)
            if model and not self._needs_consent(
                server, self.descriptions[server, listed] or listed
            ):
                yield model

    def challenger(self, primary: Model) -> Model | None:
        if name := self.settings.challenger_model:
            model = self.named(name)
            same = model and (model.server, model.name) == (primary.server, primary.name)
            if model and not same and not self._same_weights(model, primary):
                return model
            problem = "is the main model" if model else "was not found"
            self.notes.append(f"There is no challenger: {name} {problem}.")
            return None
        for model in self.unnamed():
            # An arbitrary model of a paid service may cost anything.
            unwanted = model.leaves_machine and model.advises
            same = identity(model.name) == identity(primary.name)
            if not (unwanted or same or self._same_weights(model, primary)):
                return model
        self.notes.append("There is no challenger: no second, different model may be used.")
        return None

    def why_none(self) -> str:
        if not self.servers:
            reasons = [*self.problems, *(offer.detail for offer in self.offers)]
            return " ".join(reasons) or "No model was found."
        places = " or ".join(map(str, self.servers))
        if name := self.settings.model:
            names = [listed.name for _, listed in self.models if listed.chats][:MAX_MODELS_NAMED]
            there = f"; it has {', '.join(names)}" if names else ""
            reason = f"No usable chat model is called {name} on {places}{there}."
        elif self.servers[0].kind == "other" and not self.models:
            reason = f"{_capitalised(places)} lists no models; set SERGEANT_LLM_MODEL."
        else:
            reason = f"No chat model that may be used was found on {places}."
        return " ".join([reason, *self.problems, *(offer.detail for offer in self.offers[:1])])

    def _rank(self, name: str) -> int:
        return rank(name, self.settings.preferred_models)

    def _needs_consent(self, server: Server, listed: Listed) -> bool:
        return listed.remote and server.kind != "fcc"

    def _same_weights(self, first: Model, second: Model) -> bool:
        return bool(self.weights[first]) and self.weights[first] == self.weights[second]

    def _model(self, server: Server, listed: Listed, chosen: bool) -> Model | None:
        known = self._described(server, listed)
        # Other servers' models are judged by name alone, which the user's word outweighs.
        if not known or (not known.chats and server.kind in ("ollama", "lm-studio")):
            return None
        model = Model(
            known.name,
            known.window or self.settings.context_tokens or known.assumed_window,
            server,
            leaves_machine(server, known),
            advises=not chosen and self._rank(known.name) == len(self.settings.preferred_models),
            window_assumed=not known.window,
        )
        self.weights[model] = known.weights
        return model

    def _described(self, server: Server, listed: Listed) -> Listed | None:
        if (server, listed) not in self.descriptions:
            known = None
            if server.kind != "ollama" or len(self.descriptions) < MAX_MODELS_DESCRIBED:
                try:
                    known = described(server, listed, self.settings, self.checkpoint)
                except ModelFailure as failure:
                    self.problems.append(f"{listed.name} is not used: {failure}.")
            self.descriptions[server, listed] = known
        return self.descriptions[server, listed]


def _why(primary: Model, settings: ModelSettings) -> str:
    if settings.model:
        reason = "which you chose"
    elif primary.advises:
        reason = "which is not a preferred model, so it only advises until you choose it"
    else:
        reason = "the first preferred model found"
    return f"{primary.name} on {primary.server}, {reason}."


def _key_notes(settings: ModelSettings, servers: Sequence[Server]) -> Iterator[str]:
    if settings.key and not any(settings.key_for(server.base_url) for server in servers):
        yield "The key is not sent: set the base URL or the provider in the same place as the key."


def _caveats(route: Route, settings: ModelSettings) -> Iterator[str]:
    for server in dict.fromkeys(model.server for model in route.models):
        if not is_loopback(server.base_url):
            if server.base_url.startswith("http:"):
                yield f"Requests to {server.base_url} are not encrypted."
        elif server.kind == "lm-studio":
            yield "With LM Link, LM Studio may use another of your devices, unseen by Sergeant."
        elif server.kind == "other":
            yield f"Sergeant cannot see whether {server} passes requests on."
        if server.kind == "ollama" and settings.protocol != "auto":
            yield "Ollama's own API is used, as its other protocols drop what does not fit."


def _capitalised(subject: object) -> str:
    text = str(subject)
    return text if text.startswith("llama-server") else text[0].upper() + text[1:]
