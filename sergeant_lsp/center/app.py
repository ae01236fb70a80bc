"""From HTTP requests to the pages' code, and back."""

import logging
from collections.abc import Callable
from functools import partial

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from sergeant_lsp.center.drawing import draw, templates
from sergeant_lsp.center.host import Host
from sergeant_lsp.center.page import Done, Page, Visit
from sergeant_lsp.center.pages import PAGES
from sergeant_lsp.center.pulse import Pulse, activity
from sergeant_lsp.core.errors import SergeantError, describe
from sergeant_lsp.missions.gate import MissionRunning
from sergeant_lsp.reports.printable import printable

MAX_FORM_BYTES = 4 * 2**20

_ASSETS = {"center.css": "text/css", "center.js": "text/javascript", "icon.svg": "image/svg+xml"}
_log = logging.getLogger(__name__)


def create_app(host: Host) -> Starlette:
    """It checks nobody: see `guard`."""
    pulse = Pulse(host)

    def visit(request: Request, fields: QueryParams) -> Visit:
        query = request.query_params
        theme = query["theme"] if query.get("theme") in ("light", "dark") else ""
        return Visit(host, fields, query["token"], theme)

    def get(page: Page, request: Request) -> Response:
        return _shown(page, visit(request, request.query_params))

    async def post(action: Callable[[Visit], Done], request: Request) -> Response:
        form = bytearray()
        async for chunk in request.stream():
            form += chunk
            if len(form) > MAX_FORM_BYTES:
                return JSONResponse({"error": "That is too much text to send."}, 413)
        answer = await run_in_threadpool(_acted, action, visit(request, QueryParams(bytes(form))))
        pulse.stir()
        return answer

    def asset(name: str, _: Request) -> Response:
        return Response(templates().get_template(name).render(), media_type=_ASSETS[name])

    async def events(_: Request) -> Response:
        unbuffered = {"x-accel-buffering": "no"}
        return StreamingResponse(pulse.events(), headers=unbuffered, media_type="text/event-stream")

    routes = [Route("/", partial(get, PAGES[0])), Route("/events", events)]
    routes += (Route(f"/{name}", partial(asset, name)) for name in _ASSETS)
    for page in PAGES:
        routes.append(Route(f"/{page.name}", partial(get, page)))
        for name, action in page.actions.items():
            routes.append(Route(f"/{name}", partial(post, action), methods=["POST"]))
    app = Starlette(routes=routes)
    app.router.redirect_slashes = False  # A redirect would not know a proxy's prefix.
    return app


def _shown(page: Page, visit: Visit) -> Response:
    listed = [it for it in PAGES if not it.under]
    shared = {"page": page, "pages": listed, "activity": activity(visit.host)}
    try:
        view = page.view(visit)
        if isinstance(view, Response):
            return view
        return HTMLResponse(draw(f"{page.name}.html", visit, shared | view))
    except Exception as error:
        problem, status = _problem(error)
        return HTMLResponse(draw("problem.html", visit, shared | {"problem": problem}), status)


def _acted(action: Callable[[Visit], Done], visit: Visit) -> Response:
    try:
        done = action(visit)
        html = done.fragment and draw(done.fragment[0], visit, done.fragment[1])
        return JSONResponse({"message": printable(done.message), "go": done.go, "html": html})
    except Exception as error:
        problem, status = _problem(error)
        # sergeant: ignore[error-disclosure] it names no more than the place, to Sergeant's own user
        return JSONResponse({"error": problem}, status)


def _problem(error: Exception) -> tuple[str, int]:
    if isinstance(error, SergeantError):
        return printable(str(error)), 409 if isinstance(error, MissionRunning) else 400
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}.", 400
    # The error's own text could quote a secret.
    _log.error("The Command Center crashed: %s", describe(error))
    return f"Sergeant crashed: {describe(error)}.", 500
