"""The Evidence Locker: listing, comparing and exporting reports."""

from starlette.responses import Response

from sergeant_lsp.center.page import Context, Page, Visit
from sergeant_lsp.missions.difference import difference
from sergeant_lsp.missions.locker import Locker
from sergeant_lsp.operations.reports import rendered
from sergeant_lsp.reports.render import ENDINGS


def _list(visit: Visit) -> Context:
    return {"labels": Locker(visit.root).labels()}


def _compare(visit: Visit) -> Context:
    before = visit.host.report(visit.text("before") or "previous")
    after = visit.host.report(visit.text("after") or "latest")
    return {"before": before.report, "after": after.report, "it": difference(before, after)}


def _export(visit: Visit) -> Response:
    filed, format = visit.host.report(visit.text("report")), visit.text("format")
    text = rendered(filed, format)
    name = f"sergeant-{filed.report.id}{ENDINGS[format]}"
    saving = {"content-disposition": f'attachment; filename="{name}"'}
    return Response(text, headers=saving, media_type="text/plain")


PAGE = Page("locker", "Locker", _list)
DIFFERENCE = Page("difference", "Difference", _compare, under="locker")
EXPORT = Page("export", "Export", _export, under="locker")
