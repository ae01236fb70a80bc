import re
from collections.abc import Iterator

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.core.paths import is_product
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_ADDRESS = r"(?:([a-z][\w+:]*)://(?:[^/@\s]*@)?)?([\w-]+(?:\.[\w-]+)*)(:\d{2,5})?(?:[/?;]\S*)?"
_IP = r"(?!0\.|127\.|255\.|2[23]\d\.|169\.254)(?:\d{1,3}\.){3}\d{1,3}"
_OF_ONE_SITE = (
    r"\.(?:internal|local|lan|corp)$|(?:^|[.-])(?:prod|production|staging|dev|qa)[.-].*\."
)
_MACHINE_PATH = (
    r"(?:/(?:(?:home|Users)/[\w.-]+|var|opt|srv|mnt)/(?!run/|tmp\b)|[A-Z]:[\\/]+(?!Windows))\w"
)
_SERVICES = (
    "postgres",
    "mysql",
    "mongodb",
    "redis",
    "amqp",
    "jdbc",
    "mssql",
    "ldap",
    "smtp",
    "nats",
)
_FALLS_BACK = vocabulary("env getenv environ default property flag option argument fallback")
_REQUESTS = vocabulary(
    "get post put patch delete head fetch request urlopen connect dial create url"
)
_ROUTES = vocabulary("route router app url href redirect navigate mapping handle to link")
_NAMES_A_HOST = vocabulary("host hostname server addr address ip connect dial socket")
_HOLDS_SETTINGS = (
    r"(?i)(?:^|[/._-])(?:settings|conf|config\w*|constants|defaults|env)[/.]|Config\w*\."
)


def _check(seen: Observed) -> Iterator[Hit]:
    for node in seen.tree.all(ir.Const):
        text = node.value
        if not isinstance(text, str) or not ("/" in text or "." in text or ":" in text):
            continue
        if (what := _kind_of(seen, node, text)) and not _may_be_set(seen, node):
            message = (
                f"This {what} is fixed in the code, where no test or deployment can change it."
                " Read it from the environment or a settings file."
            )
            yield Hit(node.start, node.end, message, 85)


def _kind_of(seen: Observed, node: ir.Node, text: str) -> str | None:
    if re.match(_MACHINE_PATH, text):
        return None if _ROUTES & _context(seen, node) else "path"
    found = re.fullmatch(_ADDRESS, text)
    if found is None:
        return None
    scheme, host, port = found.groups()
    is_ip = re.fullmatch(_IP, host)
    if not scheme:
        is_machine = is_ip or host in ("localhost", "127.0.0.1") or re.search(_OF_ONE_SITE, host)
        is_host = (port or is_ip or "." in host) and (port or _NAMES_A_HOST & _context(seen, node))
        return "address" if is_machine and is_host and host != "127.0.0.1" + (port or "") else None
    if scheme.startswith(_SERVICES):
        return "connection string"
    if is_ip or port or re.search(_OF_ONE_SITE, host):
        return "address"
    # A vendor's address that is a named constant is as it should be.
    is_inline = seen.unit != TOP_LEVEL or seen.tree.function_of(node) is not seen.function
    is_called = any(
        type(it) is ir.Call and _REQUESTS & terms_of(last_name(it)) for it in _users(seen, node)
    )
    return "address" if is_inline and is_called and scheme.startswith(("http", "ws")) else None


def _users(seen: Observed, node: ir.Node) -> Iterator[ir.Node]:
    """The nodes of its statement that hold it."""
    for outer in seen.tree.around(node):
        if isinstance(outer, ir.Function | ir.Class | ir.If | ir.Loop | ir.ForEach | ir.Try):
            return
        yield outer


def _context(seen: Observed, node: ir.Node) -> set[str]:
    """What names it: a variable, a keyword, a key or the function that it is passed to."""
    terms: set[str] = set()
    for outer in _users(seen, node):
        match outer:
            case ir.Assign():
                terms |= terms_of(last_name(outer.target))
            case ir.Call():
                terms |= terms_in(outer.callee)
                terms = terms.union(*(terms_of(k or "") for k, it in outer.keywords if it is node))
            case ir.Entries():
                terms |= terms_in([key for key, it in outer.entries if it is node])
    return terms


def _may_be_set(seen: Observed, node: ir.Node) -> bool:
    """Whether it is a default, a thing compared with, or in a file that is for settings."""
    if not is_product(seen.path) or re.search(_HOLDS_SETTINGS, seen.path):
        return True
    for outer in _users(seen, node):
        match outer:
            case ir.Parameter() | ir.Conditional() | ir.Throw():
                return True
            case ir.Binary() if outer.operator not in ("+", "%"):
                return True
    branch = next((it for it in seen.tree.around(node) if type(it) is ir.If), None)
    holder = seen.tree.parent(node)
    fills_in = (
        branch and type(holder) is ir.Assign and terms_in(holder.target) <= terms_in(branch.test)
    )
    return bool(fills_in or _FALLS_BACK & _context(seen, node))


RULE = Rule(
    id="hardcoded-config",
    officer="quality",
    severity="low",
    title="A deployment's setting is fixed in the code",
    explanation="""\
An address or a path in the code is right on one machine. Running anywhere else takes an edit and a
release, and a test may reach the real service.

The rule reports a connection string, a machine's address, a path in one machine's folders, and a
URL that a function requests. It leaves alone defaults that the environment or a parameter can
override, files that hold settings, samples, and a public URL that is a named constant.

Read the value from the environment or a settings file.
""",
    example=Example(
        path="store.py",
        bad='import redis\n\nstore = redis.from_url("redis://10.2.0.14:6379/0")\n',
        good='import os\n\nimport redis\n\nstore = redis.from_url(os.environ["STORE_URL"])\n',
    ),
    check_unit=_check,
)
