"""Two reports' findings side by side, for a terminal."""

from sergeant_lsp.core.report import Difference
from sergeant_lsp.reports.colours import painter
from sergeant_lsp.reports.printable import printable


def difference_as_text(found: Difference, colour: bool) -> str:
    paint = painter(colour)
    groups = {"New": found.new, "Fixed": found.fixed, "Unchanged": found.unchanged}
    groups |= {"Not checked again": found.not_checked} if found.not_checked else {}
    lines = [f"From {found.before} to {found.after}"]
    for heading, findings in groups.items():
        lines.append(f"{paint(f'{heading}:', 'bold')} {len(findings):,}")
        for it in findings:
            label = paint(printable(f"{it.severity}[{it.rule}]"), it.severity)
            lines.append(f"  {label} {printable(f'{it.path}:{it.line}: {it.message}')}")
    return "\n".join([*lines, ""])
