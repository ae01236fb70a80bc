"""Lowering Go's control flow."""

import re
from collections.abc import Sequence

from tree_sitter import Node as Syntax

from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name, walk
from sergeant_lsp.languages.go.assignments import Assignments, declares_in
from sergeant_lsp.languages.go.characters import after_loop
from sergeant_lsp.languages.go.expressions import PANIC
from sergeant_lsp.languages.lowering import parts

_INERT = frozenset({"comment", "empty_statement", "fallthrough_statement", "package_clause"})
_NO_REASON = re.compile(r"(?://|/\*)\s*(?:TODO|FIXME|XXX|nolint|sergeant:)")
_RECOVERS = re.compile(r"defer\s+func\b.*\brecover\(\)", re.DOTALL)
_SEND = re.compile(r"[\w\])] <- ")
# A literal, a sentinel such as `ErrNotFound`, or a call such as `NewHTTPError(...)`.
_FAILURE = re.compile(r"&?[\w.]+\{|(?:\w+\.)?(?:[Ee]rr[A-Z]\w*$|[Nn]ew\w*Error\w*\()")
_CASES = ("expression_case", "type_case", "communication_case", "default_case")


def listed(node: Syntax | None) -> list[Syntax]:
    found = []
    for child in node.named_children if node else ():
        found += listed(child) if child.type in ("statement_list", "ERROR") else [child]
    return found


def _case_body(case: Syntax) -> list[Syntax]:
    return [s for inner in parts(case) if inner.type == "statement_list" for s in listed(inner)]


def _falls_through(case: Syntax) -> bool:
    return any(statement.type == "fallthrough_statement" for statement in _case_body(case))


class Statements(Assignments):
    results: Sequence[str] = ()
    """The variables of the function's results, or an empty name for each if it names none."""
    can_fail = False
    """Whether its last result is an error."""
    label: str | None = None
    jumps: frozenset[str] = frozenset()

    def block(self, node: Syntax | None) -> list[ir.Node]:
        """One that does no more than return begins with an Unknown if a comment says why."""
        with self.scopes.block():
            nodes = listed(node)
            body = self.statements(nodes)
        if any(type(statement) is not ir.Return for statement in body):
            return body
        return self._reasons(nodes) + body

    def _reasons(self, nodes: list[Syntax]) -> list[ir.Node]:
        comments = [node for node in nodes if node.type == "comment"]
        return [self.opaque(node) for node in comments if not _NO_REASON.match(self.text(node))][:1]

    def statements(self, nodes: list[Syntax]) -> list[ir.Node]:
        body: list[ir.Node] = []
        for node in nodes:
            if node.type == "labeled_statement":
                body = self._before_label(node, body)
            if node.type not in _INERT:
                body += _flattened(self.lower(node))
        return body

    def _before_label(self, node: Syntax, body: list[ir.Node]) -> list[ir.Node]:
        """A `goto` that jumps ahead breaks out of the statements that come before its label."""
        label = f"goto {self.text(node.child_by_field_name('label'))}"
        if label not in self.jumps:
            return body
        return [self._breakable(node, body, label)]

    def _breakable(self, node: Syntax, body: list[ir.Node], label: str | None) -> ir.Node:
        case = ir.Case(*self.span(node), [], body)
        return ir.Switch(*self.span(node), self.opaque(node), [case], label)

    def function_body(self, node: Syntax | None) -> list[ir.Node]:
        """What follows a deferred `recover` is a Try, whose handler leaves the rest to it."""
        nodes = listed(node)
        for index, statement in enumerate(nodes):
            if statement.type == "defer_statement" and _RECOVERS.match(self.text(statement)):
                before, span = self.statements(nodes[:index]), self.span(statement)
                outside, self.recovers = self.recovers, True
                deferred = self.lower(statement)
                calm = ir.Assign(*span, ir.Name(*span, PANIC), self.opaque(statement), True)
                handler = ir.Handler(
                    *span, [ir.Name(*span, PANIC)], PANIC, [self._return(statement)]
                )
                rest = self.statements(nodes[index + 1 :])
                self.recovers = outside
                guarded = [ir.Try(span[1], rest[-1].end, rest, [handler])] if rest else []
                return [*before, calm, deferred, *guarded]
        reasons = self._reasons(nodes) if self.recovers and "recover()" in self.text(node) else []
        return reasons + self.statements(nodes)

    def on_block(self, node: Syntax) -> ir.Node:
        return self.group(node, self.block(node))

    def on_labeled_statement(self, node: Syntax) -> ir.Node:
        label, *inner = parts(node)
        self.label = self.text(label)
        body = self.statements(inner)
        self.label = None
        return self.group(node, body)

    def _take_label(self) -> str | None:
        label, self.label = self.label, None
        return label

    def on_goto_statement(self, node: Syntax) -> ir.Node:
        label = f"goto {self._jump_label(node)}"
        self.jumps |= {label}
        return ir.Break(*self.span(node), label)

    def _jump_label(self, node: Syntax) -> str | None:
        return next((self.text(label) for label in parts(node)), None)

    def on_break_statement(self, node: Syntax) -> ir.Node:
        return ir.Break(*self.span(node), self._jump_label(node))

    def on_continue_statement(self, node: Syntax) -> ir.Node:
        return ir.Continue(*self.span(node), self._jump_label(node))

    def on_return_statement(self, node: Syntax) -> ir.Node:
        span, given = self.span(node), [value for inner in parts(node) for value in parts(inner)]
        values = self.each(given)
        if not values:
            return self._return(node)
        if self.can_fail and len(values) == len(self.results) and self._is_failure(given[-1]):
            values[-1] = self.special(given[-1], "<failure>", values[-1:])
        if len(values) > 1:
            return ir.Return(*span, ir.Items(values[0].start, values[-1].end, values))
        if len(self.results) < 2:
            return ir.Return(*span, values[0])
        names = ir.Items(*span, [ir.Name(*span, f"<{i}>") for i in range(len(self.results))])
        return ir.Return(*span, ir.Do(*span, [ir.Assign(*span, names, values[0], True)], names))

    def _is_failure(self, error: Syntax) -> bool:
        """Whether a returned error cannot be nil, by its spelling or the test around it."""
        spelled, around = self.text(error), error.parent
        while around is not None and around.type not in ("block", *_CASES):
            around = around.parent
        test = around.parent.child_by_field_name("condition") if around and around.parent else None
        if test and test.next_named_sibling == around and self.text(test) == f"{spelled} != nil":
            return True
        return _FAILURE.match(spelled) is not None

    def _return(self, node: Syntax) -> ir.Node:
        """Returns the named results as they stand."""
        span = self.span(node)
        values = [ir.Name(*span, name) if name else self.opaque(node) for name in self.results]
        if len(values) > 1:
            return ir.Return(*span, ir.Items(*span, values))
        return ir.Return(*span, values[0] if values else None)

    def on_defer_statement(self, node: Syntax) -> ir.Node:
        """The call's arguments are evaluated at once, which shows if one is assigned later."""
        call, kept = self.on_parenthesized_expression(node), []
        if type(call) is ir.Call:
            later, arguments = self._rest_of_block(node), list(call.arguments)
            for index, given in enumerate(arguments):
                if type(given) is ir.Name and re.search(rf"\b{last_name(given)} \+?= ", later):
                    arguments[index] = ir.Name(given.start, given.end, f"<deferred>{given.start}")
                    kept.append(ir.Assign(given.start, given.end, arguments[index], given, True))
            call.arguments = arguments
        return self.group(node, [*kept, ir.Defer(*self.span(node), call)])

    def _rest_of_block(self, node: Syntax) -> str:
        return self.source[node.end_byte : (node.parent or node).end_byte].decode(errors="replace")

    def on_go_statement(self, node: Syntax) -> ir.Node:
        """The call is in an Unknown, as the code goes on even if the call never returns."""
        call = self.unknown(node)
        started = self.special(node, "<go>", [call])
        if not _SEND.search(self._rest_of_block(node)):
            return started
        # It may receive what is sent after it starts, so it runs again at the end.
        return self.group(node, [started, ir.Defer(*self.span(node), call)])

    def _initializer(self, node: Syntax | None) -> list[ir.Node]:
        first = node.child_by_field_name("initializer") if node else None
        return _flattened(self.lower(first)) if first else []

    def on_if_statement(self, node: Syntax) -> ir.Node:
        with self.scopes.block():
            first = self._initializer(node)
            test = self.test(node.child_by_field_name("condition"))
            then = self.block(node.child_by_field_name("consequence"))
            other = node.child_by_field_name("alternative")
            otherwise = _flattened(self.lower(other)) if other else []
        return self.group(node, [*first, ir.If(*self.span(node), test, then, otherwise)])

    def on_for_statement(self, node: Syntax) -> ir.Node:
        label, body = self._take_label(), node.child_by_field_name("body")
        clause = next((child for child in parts(node) if child != body), None)
        with self.scopes.block():
            if clause is not None and clause.type == "range_clause":
                ranged = self._range(node, clause, label)
                return self.group(node, [ranged, *after_loop(ranged)])
            first, test, step = [], clause, None
            if clause is not None and clause.type == "for_clause":
                first = self._initializer(clause)
                test, step = (clause.child_by_field_name(part) for part in ("condition", "update"))
            condition, steps = self.optional(test), [self.lower(step)] if step else []
            loop = ir.Loop(*self.span(node), condition, self.block(body), steps, label=label)
        is_whole = first and self.text(clause).replace(" ", "").partition(";")[0].endswith("=0")
        return self.group(node, [*first, loop, *(after_loop(loop) if is_whole else ())])

    def _range(self, node: Syntax, clause: Syntax, label: str | None) -> ir.ForEach:
        whole, declares = self.field(clause, "right"), declares_in(clause)
        targets = [self.target(n, declares) for n in parts(clause.child_by_field_name("left"))]
        if len(targets) == 1:
            # A lone variable takes a channel's items, and the keys of anything else.
            whole = ir.Call(
                whole.start, whole.end, ir.Name(whole.start, whole.end, "<range>"), [whole]
            )
        key, item = [None, None, *targets][-2:]
        body = self.block(node.child_by_field_name("body"))
        return ir.ForEach(*self.span(node), item, whole, body, key, (), label)

    def on_expression_switch_statement(self, node: Syntax) -> ir.Node:
        label, cases = self._take_label(), [c for c in parts(node) if c.type in _CASES]
        with self.scopes.block():
            first = self._initializer(node)
            subject = self.optional(node.child_by_field_name("value"))
            read = self.lower if subject else self.test
            lowered = [
                self._case(case, [read(test) for test in parts(case.child_by_field_name("value"))])
                for case in cases
            ]
        if subject is None and not any(case.falls_through for case in lowered):
            return self.group(node, [*first, *self._chain(node, lowered, label)])
        subject = subject or ir.Const(*self.span(node), True)
        return self.group(node, [*first, ir.Switch(*self.span(node), subject, lowered, label)])

    def _case(self, case: Syntax, tests: list[ir.Node], first: Sequence[ir.Node] = ()) -> ir.Case:
        with self.scopes.block():
            body = [*first, *self.statements(_case_body(case))]
        return ir.Case(*self.span(case), tests, body, _falls_through(case))

    def _chain(self, node: Syntax, cases: list[ir.Case], label: str | None) -> list[ir.Node]:
        """A switch with no subject is a chain of ifs: each knows that those before failed."""
        chain = [statement for case in cases if not case.tests for statement in case.body]
        for case in reversed([case for case in cases if case.tests]):
            test = case.tests[0]
            for other in case.tests[1:]:
                test = ir.Binary(test.start, other.end, "or", test, other)
            body = case.body or [ir.Unknown(case.start, case.end)]
            chain = [ir.If(case.start, case.end, test, body, chain)]
        breaks = "break" in self.text(node) and any(type(n) is ir.Break for n in walk(chain))
        return [self._breakable(node, chain, label)] if breaks else chain

    def on_type_switch_statement(self, node: Syntax) -> ir.Node:
        label, cases = self._take_label(), []
        with self.scopes.block():
            first, value = self._initializer(node), self.field(node, "value")
            subject = ir.Name(value.start, value.end, f"<subject>{value.start}")
            first.append(ir.Assign(value.start, value.end, subject, value, True))
            aliases = [self.target(a, True) for a in parts(node.child_by_field_name("alias"))]
            for case in (child for child in parts(node) if child.type in _CASES):
                kinds = [kind for kind in case.children_by_field_name("type") if kind.is_named]
                known = self.lower(kinds[0]) if len(kinds) == 1 else None
                bound = [ir.Assign(a.start, a.end, a, subject, True, known) for a in aliases]
                cases.append(self._case(case, [self.opaque(kind) for kind in kinds], bound))
        switch = ir.Switch(*self.span(node), self.opaque(node), cases, label)
        return self.group(node, [*first, switch])

    def on_select_statement(self, node: Syntax) -> ir.Node:
        label, cases = self._take_label(), []
        for case in (child for child in parts(node) if child.type in _CASES):
            with self.scopes.block():
                event = case.child_by_field_name("communication")
                first = _flattened(self.lower(event)) if event else []
                cases.append(self._case(case, [self.opaque(event)] if event else [], first))
        return ir.Switch(*self.span(node), self.opaque(node), cases, label)


def _flattened(node: ir.Node) -> list[ir.Node]:
    """The statements that `group` put together."""
    return list(node.body) if type(node) is ir.Do else [node]
