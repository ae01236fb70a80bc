"""The report as one page that needs nothing else, and runs nothing."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from sergeant_lsp import __version__
from sergeant_lsp.core.report import Report
from sergeant_lsp.reports import sections, summary
from sergeant_lsp.reports.frames import ReadText, frame
from sergeant_lsp.reports.printable import printable


def as_html(report: Report, read_text: ReadText) -> str:
    pages = Environment(
        loader=PackageLoader("sergeant_lsp.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return (
        pages.get_template("report.html").render(
            report=report,
            summary=summary,
            sections=sections,
            frame=lambda place, most=5: frame(place, read_text, most),
            version=__version__,
        )
        + "\n"
    )
