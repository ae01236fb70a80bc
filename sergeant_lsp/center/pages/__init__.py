"""The pages, in the navigation's order. Each is a module here and a template of the same name."""

from sergeant_lsp.center.pages import (
    armoury,
    code,
    dashboard,
    evaluation,
    evidence,
    guide,
    locker,
    missions,
    model,
    officers,
    snippet,
)

PAGES = (
    dashboard.PAGE,
    missions.PAGE,
    evidence.PAGE,
    code.PAGE,
    locker.PAGE,
    locker.DIFFERENCE,
    locker.EXPORT,
    officers.PAGE,
    armoury.PAGE,
    model.PAGE,
    model.ROUTE,
    model.CHOICES,
    evaluation.PAGE,
    snippet.PAGE,
    guide.PAGE,
)
