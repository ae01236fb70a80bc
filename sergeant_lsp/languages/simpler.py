"""Shorter spellings that do exactly what the longer ones do. Each reuses the code's text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.languages.blanking import without_comments

_OPPOSITES = {
    b"in": b"not in", b"is": b"is not", b"==": b"!=", b"===": b"!==", b"!=": b"==", b"!==": b"===",
}  # fmt: skip
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "not in", "instanceof")
_PLAIN_TYPES = ("int", "float", "str", "bytes")
_GIVE_BOOLEANS = ("isinstance", "issubclass", "hasattr", "callable", "bool", "any", "all")
_TIGHT = (ir.Name, ir.Attribute, ir.Call, ir.Index)


class Rewrite(NamedTuple):
    start: int
    end: int
    advice: str
    text: bytes | None
    """None where it would lose a comment, or cannot be written safely."""


class Speller:
    """For one function, whose nodes' offsets count in `code`."""

    def __init__(self, language: str, code: bytes, function: ir.Function, shadowed: bool) -> None:
        """`shadowed` says that Python's built-in functions may not be what they seem here."""
        self.language, self.code, self.function = language, code, function
        self.is_python, self.shadowed = language == "python", shadowed

    def _text(self, node: ir.Node) -> bytes:
        return self.code[node.start : node.end]

    def _rewrite(self, start: int, end: int, advice: str, text: bytes | None) -> Rewrite:
        def comments(code: bytes) -> int:
            return len(b"".join(code.split())) - len(
                b"".join(without_comments(self.language, code).split())
            )

        keeps_comments = text is not None and comments(text) == comments(self.code[start:end])
        return Rewrite(start, end, advice, text if keeps_comments else None)

    def _declared_type(self, node: ir.Node) -> str:
        """Of a parameter that is never assigned."""
        name = last_name(node) if type(node) is ir.Name else ""
        given = next((it.type for it in self.function.parameters if it.name == name), None)
        is_assigned = re.search(rb"\b%b\s*[-+*/:|&]?=(?!=)" % re.escape(name).encode(), self.code)
        return last_name(given) if type(given) is ir.Name and not is_assigned else ""

    def _is_plain(self, node: ir.Node) -> bool:
        """A Python object may answer a comparison with anything, as arrays and columns do."""
        if type(node) is ir.Binary and node.operator in ("+", "-", "*", "/", "//", "%"):
            return self._is_plain(node.left) and self._is_plain(node.right)
        is_length = (
            type(node) is ir.Call and self._text(node.callee) == b"len" and not self.shadowed
        )
        return type(node) is ir.Const or is_length or self._declared_type(node) in _PLAIN_TYPES

    def _operator(self, node: ir.Binary) -> bytes:
        return b" ".join(self.code[node.left.end : node.right.start].strip(b"() \t\r\n").split())

    def is_boolean(self, node: ir.Node) -> bool:
        """Whether its value is true or false itself, and not merely truthy or null."""
        match node:
            case ir.Unary(operator="not"):
                return True
            case ir.Binary(operator="and" | "or"):
                is_typed = self.language in ("java", "go")
                return is_typed or (self.is_boolean(node.left) and self.is_boolean(node.right))
            case ir.Binary() if node.operator in _COMPARISONS:
                is_exact = not self.is_python or self._operator(node)[:1].isalpha()
                return is_exact or (self._is_plain(node.left) and self._is_plain(node.right))
            case ir.Call() if self.is_python:
                return self._text(node.callee).decode() in _GIVE_BOOLEANS and not self.shadowed
        is_enforced = self.language in ("java", "go")
        return is_enforced and self._declared_type(node) in ("boolean", "bool")

    def _truth(self, test: ir.Node, wanted: bool, is_returned: bool) -> bytes | None:
        """An expression that is `wanted` where the test holds. It never turns `<` into `>=`."""
        text = self._text(test)
        is_loose = b"\n" in text or b":=" in text or type(test) in (ir.Do, ir.Assign, ir.Yield)
        if not wanted:
            is_tight = isinstance(test, _TIGHT) and not is_loose
            sign = b"not " if self.is_python else b"!"
            return sign + (text if is_tight else b"(%b)" % text)
        gives_primitive = is_returned and last_name(self.function.returns) in ("boolean", "bool")
        if self.is_boolean(test) or (gives_primitive and self.language in ("java", "go")):
            return b"(%b)" % text if is_loose and self.is_python else text
        if self.is_python:
            return None if self.shadowed or type(test) is ir.Yield else b"bool(%b)" % text
        if self.language == "javascript":
            return b"!!%b" % text if isinstance(test, _TIGHT) else b"!!(%b)" % text
        return None

    def in_body(self, body: ir.Body) -> Iterator[Rewrite]:
        for at, node in enumerate(body):
            if (
                type(node) is not ir.If
                or not may_be_simpler(node)
                or not self._opens_with_its_test(node)
            ):
                continue
            after = body[at + 1] if at + 1 < len(body) else None
            # The last of several guards reads best like the others.
            before = body[at - 1] if at and not node.otherwise else None
            is_a_guard = type(before) is ir.If and ir.Return in map(type, before.then)
            if found := (not is_a_guard and self._choice(node, after)) or self._nested(node):
                yield found

    def _opens_with_its_test(self, node: ir.If) -> bool:
        """Not an `elif`, a case, or an `if` with a statement before its test."""
        is_else_if = self.code[max(node.start - 40, 0) : node.start].rstrip().endswith(b"else")
        lead = self.code[node.start : node.test.start]
        return not is_else_if and bool(re.fullmatch(rb"if[\s(]*", lead))

    def _choice(self, node: ir.If, after: ir.Node | None) -> Rewrite | None:
        """An `if` that only chooses between true and false."""
        arms = [*node.then, *(node.otherwise or ([after] if after else []))]
        if len(node.then) != 1 or len(arms) != 2:
            return None
        values = [_boolean(getattr(arm, "value", None)) for arm in arms]
        if None in values or values[0] == values[1]:
            return None
        match arms:
            case [ir.Return(), ir.Return()]:
                lead, advice = b"return ", "Return the condition itself"
            case [ir.Assign(target=ir.Name() as one), ir.Assign(target=ir.Name() as other)] if (
                node.otherwise and one.id == other.id
            ):
                lead, advice = b"%b = " % self._text(one), "Assign the condition itself"
            case _:
                return None
        end = max(node.end, arms[1].end)
        if not self._is_bare(node, arms, lead, end):
            return None
        truth = self._truth(node.test, bool(values[0]), lead == b"return ")
        close = b";" if b";" in self.code[arms[1].start : end] else b""
        return self._rewrite(node.start, end, advice, truth and lead + truth + close)

    def _is_bare(self, node: ir.If, arms: list[ir.Node], lead: bytes, end: int) -> bool:
        """Whether the text holds nothing that the IR leaves out, such as a `debugger`."""
        rest = without_comments(self.language, self.code[node.test.end : end])
        arm = re.escape(lead.strip()).replace(rb"\ ", rb"\s*") + rb"\s*(?i:true|false)"
        return bool(re.fullmatch(rb"[\s):{]*%b[\s;}]*(?:else[\s:{]*)?%b[\s;}]*" % (arm, arm), rest))

    def _nested(self, outer: ir.If) -> Rewrite | None:
        """An `if` that holds nothing but another."""
        inner = outer.then[0] if len(outer.then) == 1 else None
        if type(inner) is not ir.If or outer.otherwise or inner.otherwise or not inner.then:
            return None
        before, after = self.code[outer.test.end : inner.start], self.code[inner.end : outer.end]
        if not re.fullmatch(rb"[\s):{]*", before) or not re.fullmatch(rb"[\s}]*", after):
            return None
        tests = [self._conjunct(it.test) for it in (outer, inner)]
        if (
            not self._opens_with_its_test(inner)
            or sum(map(len, tests)) > 70
            or b"\n" in b"".join(tests)
        ):
            return None
        opening = re.match(rb"[\s)]*", self.code[inner.test.end : inner.end])
        assert opening
        closed = opening[0].rfind(b")") + 1
        rest = self.code[inner.test.end + closed : inner.end]
        if b"else" in rest.replace(self.code[inner.then[0].start : inner.then[-1].end], b""):
            return None
        both = (b" and " if self.is_python else b" && ").join(tests)
        header = b"if %b" % both if self.language in ("python", "go") else b"if (%b)" % both
        body = self._dedented(rest, self._indent(inner), self._indent(outer))
        return self._rewrite(
            outer.start, outer.end, "Join the two conditions", body and header + body
        )

    def _conjunct(self, test: ir.Node) -> bytes:
        text = self._text(test)
        is_binary = type(test) is ir.Binary and test.operator in (*_COMPARISONS, "and")
        is_tight = is_binary or isinstance(test, (*_TIGHT, ir.Unary))
        return text if is_tight and b":=" not in text else b"(%b)" % text

    def _indent(self, node: ir.Node) -> bytes:
        line = self.code[self.code.rfind(b"\n", 0, node.start) + 1 : node.start]
        return line[: len(line) - len(line.lstrip())]

    def _dedented(self, code: bytes, inner: bytes, outer: bytes) -> bytes | None:
        """None if a string may run over a line's end, as moving that line would change it."""
        if re.search(rb"""\"\"\"|'''|`|\\\r?\n""", code):
            return None
        first, *lines = code.splitlines(keepends=True)
        if not all(line.startswith(inner) or not line.strip() for line in lines):
            return None
        return first + b"".join(outer + it[len(inner) :] if it.strip() else it for it in lines)

    def conditional(self, node: ir.Conditional, parent: ir.Node | None) -> Rewrite | None:
        """`c ? true : false`."""
        then, otherwise = _boolean(node.then), _boolean(node.otherwise)
        if then is None or otherwise is None or then == otherwise:
            return None
        if not re.search(rb"\?|\bif\b", self._text(node)) or self._text(node).startswith(b"switch"):
            return None
        truth = self._truth(node.test, then, type(parent) is ir.Return)
        return self._rewrite(node.start, node.end, "Use the condition itself", truth)

    def comparison(self, node: ir.Binary, parent: ir.Node | None) -> Rewrite | None:
        """`x == true`. In Python and JavaScript that differs from `x`, unless `x` is a boolean."""
        literal = _boolean(node.right)
        if literal is None or node.operator not in ("==", "!="):
            return None
        is_tested = type(parent) in (ir.If, ir.Loop) and getattr(parent, "test", None) is node
        is_typed = self.language in ("java", "go") and is_tested
        is_boolean = self.is_boolean(node.left)
        if self._operator(node) not in (*_OPPOSITES, b"is not") or not (is_typed or is_boolean):
            return None
        if self._declared_type(node.left) in ("Object", "any") or b"interface" in self.code:
            return None
        text: bytes | None = self.code[node.start : node.right.start].rstrip(b"( \t")
        text = text and text[: text.rfind(self._operator(node))].rstrip()
        if literal != (node.operator == "=="):
            is_negatable = is_tested or not self.is_python
            text = self._truth(node.left, False, False) if is_negatable else None
        # A Go value that is not known to be a boolean may be an interface that holds one.
        is_safe = is_boolean or self.language == "java"
        advice = "Use the boolean itself, without comparing it"
        return self._rewrite(node.start, node.end, advice, text if is_safe else None)

    def negation(self, node: ir.Unary, parent: ir.Node | None) -> Rewrite | None:
        """`not a in b` and `!(a == b)`. Python's `==` and `!=` may be unrelated methods."""
        inner = node.operand
        if node.operator != "not" or type(inner) is not ir.Binary or node.start == inner.start:
            return None
        operator = self._operator(inner)
        if operator not in _OPPOSITES or operator[:1].isalpha() != self.is_python:
            return None
        if type(parent) is ir.Unary or (
            type(parent) is ir.Binary and parent.operator not in ("and", "or")
        ):
            return None
        at = self.code.index(operator, inner.left.end)
        text = (
            self.code[inner.start : at]
            + _OPPOSITES[operator]
            + self.code[at + len(operator) : inner.end]
        )
        # It needs its brackets if it runs over lines, or if a word or a brace stands against them.
        is_apart = not self.code[node.start - 1 : node.start].isalnum()
        is_apart = is_apart and not self.code[node.end : node.end + 1].isalnum()
        is_safe = (
            is_apart and b"\n" not in text and b"{" not in text and type(parent) is not ir.Cast
        )
        advice = f"Write it with `{_OPPOSITES[operator].decode()}`"
        return self._rewrite(node.start, node.end, advice, text if is_safe else None)


def may_be_simpler(node: ir.If) -> bool:
    only = node.then[0] if len(node.then) == 1 else None
    return type(only) is ir.If or _boolean(getattr(only, "value", None)) is not None


def _boolean(node: object) -> bool | None:
    return node.value if type(node) is ir.Const and isinstance(node.value, bool) else None
