import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from sergeant_lsp.analysis.observed import Observed
from sergeant_lsp.analysis.values import Symbol
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.words import vocabulary, words_of

Kind = Literal["class", "function", "variable"]

_PLACEHOLDERS = vocabulary(
    "foo baz qux asdf stuff dostuff dosomething doit myfunc myfunction myvar"
)
_NAMED_ALREADY = frozenset({ir.Function, ir.UnitRef, ir.Class, ir.Import})
_NUMBERED = r"(?:data|temp|tmp|thing|func|function|var|foo)\d+"
_CAMEL_CASE = r"[a-z][A-Z]"
_SNAKE_CASE = r"[a-z\d]_[a-z]"


def _check(seen: Observed) -> Iterator[Hit]:
    reported = set()
    for kind, name, node in _declared(seen):
        if name not in reported and (problem := _problem(seen.language, kind, name)):
            at = re.compile(rb"\b%b\b" % re.escape(name).encode()).search(seen.code, node.start)
            if at and not _is_dictated(seen, node, name):
                reported.add(name)
                yield Hit(*at.span(), f"The {kind} `{name}` {problem}.", 85)


def _declared(seen: Observed) -> Iterator[tuple[Kind, str, ir.Node]]:
    tree, is_top = seen.tree, seen.unit == TOP_LEVEL
    for made in tree.all(ir.Class):
        yield "class", made.name.rpartition(".")[2], made
    for function in tree.all(ir.Function)[is_top:]:
        yield "function", function.name, function
    for parameter in tree.all(ir.Parameter):
        yield "variable", parameter.name.partition("#")[0], parameter
    for node in tree.all(ir.Assign):
        if (
            node.declares
            and type(node.target) is ir.Name
            and type(node.value) not in _NAMED_ALREADY
        ):
            yield "variable", node.target.id.partition("#")[0], node


@lru_cache(maxsize=8192)
def _problem(language: str, kind: Kind, name: str) -> str | None:
    bare = name.strip("_")
    if (kind == "variable" and len(bare) < 3) or not bare.isidentifier():
        return None
    if bare.lower().replace("_", "") in _PLACEHOLDERS or re.fullmatch(_NUMBERED, bare):
        return "does not say what it is for. Name it after what it holds or does"
    is_plain = bare.islower() and kind != "class" and (language == "python" or "_" not in bare)
    if is_plain:
        return None
    words = words_of(bare)
    capitals = "".join(map(str.capitalize, words))
    if kind == "class" and language != "go":
        is_usual = not bare[0].islower() and not re.search(_SNAKE_CASE, bare)
        return None if is_usual else f"is not in CapWords, as classes are. Call it `{capitals}`"
    if language == "python":
        is_alias = kind == "variable" and bare[0].isupper()
        if re.search(_CAMEL_CASE, bare) and not is_alias:
            return f"is not in snake_case, as Python's names are. Call it `{'_'.join(words)}`"
        return None
    is_capital = language == "java" and kind == "function" and bare[0].isupper()
    if is_capital or re.search(_SNAKE_CASE, bare):
        better = (
            capitals
            if bare[0].isupper() and not is_capital
            else words[0] + capitals[len(words[0]) :]
        )
        return f"is not in camelCase, as this language's names are. Call it `{better}`"
    return None


def _is_dictated(seen: Observed, node: ir.Node, name: str) -> bool:
    """By a base class, a framework, or the data that it mirrors."""
    function = node if type(node) is ir.Function else seen.tree.function_of(node)
    owner = seen.unit.rpartition(".")[0]
    inherits = owner and seen.program.names.bases(Symbol("class", seen.path, owner))
    match node:
        case ir.Class():
            # A class that is used as a decorator or a context manager is named like a function.
            members = {last_name(it.target) for it in node.body if type(it) is ir.Assign}
            is_callable = not members.isdisjoint(("__call__", "__enter__", "__get__"))
            return is_callable or any(last_name(base).islower() for base in node.bases)
        case ir.Function() | ir.Parameter():
            is_hook = seen.language != "java" and seen.language != "go" and inherits
            is_key = type(seen.tree.parent(node)) is ir.Entries or _is_a_property(seen, node)
            is_marked = any(last_name(it) not in ("staticmethod",) for it in function.decorators)
            is_native = function.is_abstract and seen.language == "java" and "_" in name
            if is_hook or is_key or is_marked or is_native or re.match("(?:visit|do)_[A-Z]", name):
                return True
        case ir.Assign() if type(seen.tree.parent(node)) is ir.Class:
            return True
        case ir.Assign(value=ir.Attribute(name=source)) if source == name:
            return True
    # In JavaScript a variable is often named after the key that it fills.
    key = rb"""[.{,"']\s*%b\s*[,}:"']|\.%b\b""" % (name.encode(), name.encode())
    is_variable = type(node) is not ir.Function
    return seen.language == "javascript" and is_variable and bool(re.search(key, seen.code))


def _is_a_property(seen: Observed, node: ir.Node) -> bool:
    """Whether a JavaScript function is an object's member, and not a class's."""
    owner = seen.unit.rpartition(".")[0]
    if node is not seen.function or not owner or seen.language != "javascript":
        return False
    holder = seen.program.names.declared(seen.path, owner)
    return not (holder and holder.symbol and holder.symbol.kind == "class")


RULE = Rule(
    id="naming",
    officer="quality",
    severity="info",
    title="A name misleads or says nothing",
    explanation="""\
Readers tell a class from a function by its spelling, and learn what either is for from its words.

The rule reports a placeholder such as `foo` or `data2`, and a name that goes against its language's
convention: CapWords for classes, snake_case for Python's functions and variables, and camelCase for
those of JavaScript, Java and Go. It leaves alone fields, short names, and names that a base class,
a decorator or a key in some data may dictate.

Rename it.
""",
    example=Example(
        path="prices.py",
        bad="def totalPrice(items):\n    return sum(items)\n",
        good="def total_price(items):\n    return sum(items)\n",
    ),
    check_unit=_check,
)
