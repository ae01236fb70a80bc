"""The model's route, the user's choices, and the connection test. No key reaches a template."""

from sergeant_lsp.center.host import in_worker
from sergeant_lsp.center.page import Context, Done, Page, Visit
from sergeant_lsp.operations.model_choice import (
    GREETING,
    choosable,
    choose_model,
    try_models,
)
from sergeant_lsp.operations.model_status import model_status
from sergeant_lsp.operations.offers import name_of
from sergeant_lsp.semantic.routes.choices import choose, choose_background, read_choices
from sergeant_lsp.semantic.routes.layers import user_layers
from sergeant_lsp.semantic.routes.settings import model_settings
from sergeant_lsp.workspace.home import config_folder


def _view(visit: Visit) -> Context:
    section = visit.host.caller().settings
    settings = model_settings(section)
    layers = user_layers(section)[::-1]
    places = {name: spelling for it in layers for name, spelling in it.spellings.items()}
    rows = [
        (title, value, places.get(name) or ("your choice" if is_chosen else "default"))
        for title, name, value, is_chosen in (
            ("Policy", "enabled" if "enabled" in places else "policy", settings.policy, False),
            ("Provider", "provider", settings.provider, settings.accepted),
            ("Base URL", "base_url", settings.base_url or "none", False),
            ("Key", "api_key", "set" if settings.key else "none", False),
            ("Model", "model", settings.model or "auto", settings.model),
            ("Protocol", "protocol", settings.protocol, False),
            ("Council", "council", settings.council, False),
            ("Challenger", "challenger_model", settings.challenger_model or "auto", False),
            ("Timeout", "timeout_seconds", f"{settings.timeout_seconds:g} s", False),
        )
    ]
    return {
        "rows": rows,
        "is_disabled": settings.policy == "disabled",
        "background": settings.background,
        "background_place": places.get("background"),
        "config": str(config_folder() / "config.toml"),
        "greeting": GREETING,
    }


def _route(visit: Visit) -> Context:
    section = visit.host.caller().settings
    is_off = model_settings(section).policy == "disabled"
    return {"status": model_status(section) if is_off else in_worker(model_status, section)}


def _choices(visit: Visit) -> Context:
    offers = {name_of(it): it for it in in_worker(choosable, visit.host.caller().settings)}
    chosen = read_choices().route
    if chosen:
        offers.setdefault(name_of(chosen), chosen)
    return {"offers": offers, "chosen": name_of(chosen) if chosen else ""}


def _choose(visit: Visit) -> Done:
    if not visit.text("offer"):
        choose(None)
        return Done("Sergeant will pick the model.")
    offer = in_worker(choose_model, visit.host.caller().settings, visit.text("offer"))
    return Done(f"Chose {offer.model or offer.provider}.")


def _background(visit: Visit) -> Done:
    choose_background(wanted := visit.text("wanted") == "yes")
    return Done(f"The model will {'' if wanted else 'not '}review when you save.")


def _test(visit: Visit) -> Done:
    return Done(
        fragment=("trials.html", {"trials": in_worker(try_models, visit.host.caller().settings)})
    )


PAGE = Page("model", "Model", _view, {"choose": _choose, "background": _background, "test": _test})
# Parts of pages, which load afterwards because they wait for servers.
ROUTE = Page("route", "Route", _route, under="model")
CHOICES = Page("choices", "Choices", _choices, under="model")
