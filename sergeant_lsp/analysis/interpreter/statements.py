"""Following control flow: branches, exceptions and returns."""

import re

from sergeant_lsp.analysis import patterns
from sergeant_lsp.analysis.checks import subject_of
from sergeant_lsp.analysis.interpreter import apis, objects, operators, sinks, variables
from sergeant_lsp.analysis.interpreter.run import Catcher, Run, Target, evaluates
from sergeant_lsp.analysis.interpreter.state import Path
from sergeant_lsp.analysis.taints import from_source
from sergeant_lsp.analysis.values import (
    GENERATOR,
    NOTHING,
    UNKNOWN,
    Value,
    all_taints,
    join_all,
    truth,
)
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.walk import last_name

CAUGHT = "<caught>"
"""The library name of a caught exception."""
# Other exceptions usually have messages that were written for the user.
_TELLING = re.compile(
    r"Throwable|(?:Base|Runtime|SQL\w*|Database|DataAccess|Operational|Integrity|Programming|OS|IO)?"
    r"(?:Error|Exception)"
)


@evaluates(ir.If)
def _if(run: Run, node: ir.If) -> Value:
    if run.own:
        run.seen.branches.append(node)
    test = run.evaluate(node.test)
    holds = truth(test)
    if holds is not None:
        run.folded += 1
        run.execute(node.then if holds else node.otherwise)
        return NOTHING
    if run.dead:
        return NOTHING
    mark, paths = run.mark(), list[Path]()
    operators.assume(run, test, True)
    run.execute(node.then)
    run.leave(mark, paths)
    operators.assume(run, test, False)
    run.execute(node.otherwise)
    run.rejoin(mark, paths)
    return NOTHING


@evaluates(ir.Switch)
def _switch(run: Run, node: ir.Switch) -> Value:
    if run.own:
        run.seen.branches.append(node)
    subject = run.evaluate(node.subject)
    target = Target(node.label, run.mark())
    tests = [
        [operators.equals(run, subject, run.evaluate(t), t) for t in c.tests] for c in node.cases
    ]
    is_decided = any(truth(test) for case in tests for test in case)
    run.folded += is_decided
    run.frame.targets.append(target)
    falling: list[Path] = []
    for case, found in zip(node.cases, tests, strict=True):
        entries = falling
        for test in found:
            if truth(test) is not False:
                operators.assume(run, test, True)
                run.leave(target.mark, entries)
        if not case.tests and not is_decided:
            _rule_out_characters(run, node, subject)
            run.leave(target.mark, entries)
        run.merge(entries)
        run.execute(case.body)
        falling = []
        run.leave(target.mark, falling if case.falls_through else target.breaks)
    run.frame.targets.pop()
    run.dead = is_decided or any(not case.tests for case in node.cases)
    run.rejoin(target.mark, target.breaks + falling)
    return NOTHING


def _rule_out_characters(run: Run, node: ir.Switch, subject: Value) -> None:
    """An escaper that is written by hand has a case for each dangerous character."""
    tested = [t.value for case in node.cases for t in case.tests if type(t) is ir.Const]
    characters = "".join(c for c in tested if type(c) is str and len(c) == 1)
    if characters and subject.taints:
        safe = patterns.safe_without(f"[{re.escape(characters)}]", True, "")
        operators.assume(run, operators.proving(subject_of(subject, safe)), True)


@evaluates(ir.Return)
def _return(run: Run, node: ir.Return) -> Value:
    value = run.evaluate(node.value) if node.value else NOTHING
    if run.dead:
        return NOTHING
    frame = run.frame
    if frame.role is not None and node.value:
        sinks.returned(run, frame.role, value, node.value)
    if run.has_source and run.own and from_source(value.taints):
        run.seen.named_data.append((node, value))
    finish(run, value)
    return NOTHING


def finish(run: Run, value: Value) -> None:
    """Ends the current path by leaving the function."""
    frame = run.frame
    for call in reversed(frame.deferred):
        run.evaluate(call)
    if frame.mark is not None:
        own = None if frame.scope.captured else frame.scope.names
        frame.exits.append((run.vouched(value), run.capture(frame.mark, own)))
        run.dead = True


@evaluates(ir.Defer)
def _defer(run: Run, node: ir.Defer) -> Value:
    if not any(call is node.call for call in run.frame.deferred):
        run.frame.deferred.append(node.call)
    return NOTHING


@evaluates(ir.Throw)
def _throw(run: Run, node: ir.Throw) -> Value:
    throw(run, run.evaluate(node.value) if node.value else UNKNOWN)
    return NOTHING


def throw(run: Run, value: Value) -> None:
    if run.catchers and not run.dead:
        catcher = run.catchers[-1]
        catcher.paths.append(run.capture(catcher.mark))
        catcher.thrown.append(value)
    elif value.taints or value.fields:
        run.reacts |= bool(all_taints(value))
    run.dead = True


@evaluates(ir.Assert)
def _assert(run: Run, node: ir.Assert) -> Value:
    operators.assume(run, run.evaluate(node.test), True)
    return NOTHING


@evaluates(ir.Try)
def _try(run: Run, node: ir.Try) -> Value:
    if run.own:
        run.seen.tries.append((node, run.frame.function))
    mark, ends = run.mark(), list[Path]()
    catcher = Catcher(mark, [run.capture(mark)])
    if node.handlers:
        run.catchers.append(catcher)
    run.execute(node.body)
    # Any call may fail, so a handler can start from before the body or from the end of it.
    reached = run.capture(mark)
    catcher.paths.append(Path(reached.writes, mark.checks, mark.disarmed))
    if node.handlers:
        run.catchers.pop()
    run.execute(node.otherwise)
    for handler in node.handlers:
        run.leave(mark, ends)
        run.merge(catcher.paths)
        if handler.name is not None:
            is_telling = not handler.types or any(
                _TELLING.fullmatch(last_name(t)) for t in handler.types
            )
            caught = (
                apis.read(run, run.library.api(CAUGHT), None, handler) if is_telling else UNKNOWN
            )
            name = ir.Name(handler.start, handler.end, handler.name)
            variables.assign(run, name, join_all([caught, *catcher.thrown]), True, handler)
        run.execute(handler.body)
    run.rejoin(mark, ends)
    if node.final:
        is_over = run.dead
        if is_over:
            run.rewind(mark)
            run.merge(catcher.paths)
        run.execute(node.final)
        run.dead |= is_over
    return NOTHING


@evaluates(ir.With)
def _with(run: Run, node: ir.With) -> Value:
    for resource, target in node.resources:
        value = run.evaluate(resource)
        if target is not None:
            held = objects.element(run, value, resource) if value.flags & GENERATOR else value
            variables.assign(run, target, held, True, target)
    run.execute(node.body)
    return NOTHING
