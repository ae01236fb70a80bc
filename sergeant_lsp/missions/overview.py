"""What a repository is made of: its languages, entry points, tests and riskiest files."""

import re
from collections import Counter
from collections.abc import Iterator

from sergeant_lsp.core.paths import is_test
from sergeant_lsp.core.report import LanguageShare, Overview, Remark
from sergeant_lsp.core.wording import counted
from sergeant_lsp.languages.registry import is_code, language_name, unparsed_language
from sergeant_lsp.review.change.risk import ROUTE, standing_risks
from sergeant_lsp.review.outcome import is_within
from sergeant_lsp.review.pipeline import Reviewed

_NAMES = {"python": "Python", "javascript": "JavaScript", "java": "Java", "go": "Go"}
_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_PROGRAM = re.compile(
    r"""(?m)^(?:if __name__ == ["']__main__|func main\(|#!"""
    r"|.*\bstatic void main\(|.*require\.main ===)"
)
_SERVER = re.compile(r"\b(?:app|server|fastify)\.listen\(")
_URL_TABLE = re.compile(r"(?m)^\s+(?:re_)?path\(")
_SCRIPTS = re.compile(r'(?m)^\[(?:project|tool\.poetry)\.scripts\]|^\s*"bin"\s*:')
_MOST_RISKY = 10


def overview(reviewed: Reviewed) -> Overview:
    reviewer, wanted = reviewed.reviewer, reviewed.request.paths
    reviews = {
        p: it for p, it in reviewer.reviews.items() if is_within(p, wanted) and not it.skipped
    }
    code = sorted(filter(is_code, reviews))
    shares: dict[str, LanguageShare] = {}
    for path in code:
        parsed = (
            "TypeScript" if path.endswith(_TYPESCRIPT) else _NAMES.get(language_name(path) or "")
        )
        name = parsed or unparsed_language(path) or ""
        share = shares.setdefault(name, LanguageShare(name, 0, 0, bool(parsed)))
        share.files, share.lines = share.files + 1, share.lines + reviews[path].lines
    tests = Counter(_test_folder(path) for path in code if is_test(path))
    product = [path for path in code if not is_test(path)]
    manifests = [it for it in reviews if it.endswith(("pyproject.toml", "package.json"))]
    entries = [
        Remark(path, ", ".join(kinds))
        for path in (*product, *sorted(manifests))
        if (kinds := list(_entry_kinds(path, reviewer.sources.unmasked(path).decode())))
    ]
    risks = standing_risks(product, reviewed.report.findings, reviewer.knowledge().consulted)
    return Overview(
        sorted(shares.values(), key=lambda share: -share.lines),
        entries,
        [Remark(folder, counted(count, "file")) for folder, count in tests.most_common()],
        risks[:_MOST_RISKY],
    )


def _test_folder(path: str) -> str:
    """The outermost folder that is for tests, or else the file's own."""
    *folders, _ = path.split("/")
    ways = ("/".join(folders[:depth]) for depth in range(1, len(folders) + 1))
    return next((it for it in ways if is_test(f"{it}/_")), "/".join(folders) or ".")


def _entry_kinds(path: str, text: str) -> Iterator[str]:
    if not is_code(path):
        yield from ["declares commands"] if _SCRIPTS.search(text) else ()
        return
    if path.endswith("__main__.py") or (
        ("main" in text or text[:2] == "#!") and _PROGRAM.search(text)
    ):
        yield "a program"
    if ".listen(" in text and _SERVER.search(text):
        yield "a server"
    if routes := len((_URL_TABLE if "urlpatterns" in text else ROUTE).findall(text)):
        yield counted(routes, "route")
