"""Following loops, and the jumps out of them."""

from collections.abc import Callable

from msgspec.structs import replace

from sergeant_lsp.analysis.checks import lineage
from sergeant_lsp.analysis.interpreter import objects, operators, variables
from sergeant_lsp.analysis.interpreter.operations import quantifiers
from sergeant_lsp.analysis.interpreter.run import Run, Target, evaluates
from sergeant_lsp.analysis.interpreter.state import Mark, Path
from sergeant_lsp.analysis.kinds import EVERYTHING
from sergeant_lsp.analysis.taints import Checks
from sergeant_lsp.analysis.values import (
    NOTHING,
    NULL,
    REST,
    UNKNOWN,
    Value,
    constant,
    slots,
    truth,
    unsure,
)
from sergeant_lsp.core import limits
from sergeant_lsp.ir import nodes as ir


def _pass(run: Run, target: Target, body: ir.Body, step: ir.Body = ()) -> None:
    target.repeat, target.continues = run.mark(), []
    run.execute(body)
    run.rejoin(target.repeat, target.continues)
    run.execute(step)


def _repeat(
    run: Run, node: ir.Loop | ir.ForEach, enter: Callable[[bool], Value], step: ir.Body = ()
) -> Checks:
    """Runs a loop's body until another pass would show nothing new. `enter` gives its test.

    Gives what each pass has proved by its end, unless the loop can be left early.
    """
    proved: Checks = ()
    target, ends = Target(node.label, run.mark()), list[Path]()
    run.frame.targets.append(target)
    count = counted = 0
    while True:
        start = run.mark()
        test = enter(count + counted == 0)
        holds = truth(test)
        if holds is not True and not run.dead:
            checks = run.checks
            operators.assume(run, test, False)
            ends.append(run.capture(target.mark))
            run.checks = checks
        if holds is False:
            break
        folded = run.folded
        operators.assume(run, test, True)
        _pass(run, target, node.body, step)
        if run.dead:
            break
        proved = proved or run.checks
        # A short loop that constants count is followed pass by pass, where there is data to follow.
        is_counted = holds and type(node) is ir.Loop and not _is_endless(node) and run.has_source
        if is_counted and counted < limits.MAX_COUNTED_PASSES and run.repeats_left > 1:
            counted, run.repeats_left = counted + 1, run.repeats_left - 1
            continue
        again = _widen(run, start, run.folded != folded or counted > 0, count)
        count += 1
        if not again or count == limits.MAX_LOOP_PASSES or not run.repeats_left:
            if not _is_endless(node):
                ends.append(run.capture(target.mark))
            break
        run.repeats_left -= 1
    run.frame.targets.pop()
    run.rewind(target.mark)
    run.merge(ends)
    run.execute(node.otherwise)
    run.rejoin(target.mark, target.breaks)
    return () if target.breaks else proved


def _is_endless(node: ir.Loop | ir.ForEach) -> bool:
    if type(node) is not ir.Loop:
        return False
    return node.test is None or (type(node.test) is ir.Const and bool(node.test.value))


def _widen(run: Run, start: Mark, decided: bool, count: int) -> bool:
    """Forgets the constants that a pass changed. Says whether another pass could differ."""
    first: dict[tuple[int, object], tuple[dict[object, Value], Value | None]] = {}
    for table, key, old in run.trail[start.position :]:
        first.setdefault((id(table), key), (table, old))
    again = False
    for (_, key), (table, old) in first.items():
        new = table[key]
        if old is None:
            again |= run.has_source and count == 0 and table is not run.scope.names
            continue
        if old.const is not None or old.flags & NULL:
            if old.const == new.const and old.flags == new.flags:
                continue
            again |= decided or (run.has_source and count == 0)
        if run.has_source and new.taints:
            known = {(taint.origin, taint.path) for taint in old.taints}
            again |= any(t.hops and (t.origin, t.path) not in known for t in new.taints)
        if new.const is not None or new.flags & NULL:
            run.write(table, key, unsure(new))
    return again


@evaluates(ir.Loop)
def _loop(run: Run, node: ir.Loop) -> Value:
    def enter(first: bool) -> Value:
        skips_test = node.test is None or (first and not node.tests_first)
        return constant(True) if skips_test or not node.test else run.evaluate(node.test)

    if run.own:
        run.seen.loops.append((node, None))
    _repeat(run, node, enter, node.step)
    return NOTHING


@evaluates(ir.ForEach)
def _for_each(run: Run, node: ir.ForEach) -> Value:
    whole = run.evaluate(node.iterable)
    if run.own:
        run.seen.loops.append((node, whole))

    def bind(key: Value, item: Value) -> None:
        if node.key is not None:
            variables.assign(run, node.key, key, True, node.key)
        if node.target is not None:
            variables.assign(run, node.target, item, True, node.target)

    items = slots(whole)
    if items and len(items) <= limits.MAX_UNROLLED_ITEMS and run.has_source and run.repeats_left:
        run.repeats_left -= 1
        target = Target(node.label, run.mark())
        run.frame.targets.append(target)
        for index, item in enumerate(items):
            if not run.dead:
                bind(constant(index), item)
                _pass(run, target, node.body)
        run.frame.targets.pop()
        run.execute(node.otherwise)
        run.rejoin(target.mark, target.breaks)
        return NOTHING

    def enter(first: bool) -> Value:
        if first or run.has_source:
            read = objects.element if node.key else objects.iterated
            item = quantifiers.standing_for_all(read(run, whole, node.iterable))
            bind(objects.keys(whole) if node.key else UNKNOWN, item)
        return constant(True) if first and items else UNKNOWN

    proved = _repeat(run, node, enter)
    if proved and whole.taints:
        # What every pass proves of its item is true of them all.
        origins = {taint.origin for taint in whole.taints}
        every = [c for c in proved if c.origin in origins and c not in run.checks]
        own = lineage(whole.taints)
        every = [c for c in every if c.path[-1:] == (REST,) or replace(c, kinds=EVERYTHING) in own]
        operators.assume(run, operators.proving(tuple(every)), True)
    return NOTHING


def _target(run: Run, label: str | None, repeats: bool) -> Target | None:
    for target in reversed(run.frame.targets):
        if label in (None, target.label) and (target.repeat is not None or not repeats):
            return target
    return None


@evaluates(ir.Break)
def _break(run: Run, node: ir.Break) -> Value:
    if target := _target(run, node.label, False):
        target.breaks.append(run.capture(target.mark))
        run.dead = True
    return NOTHING


@evaluates(ir.Continue)
def _continue(run: Run, node: ir.Continue) -> Value:
    target = _target(run, node.label, True)
    if target and target.repeat:
        target.continues.append(run.capture(target.repeat))
        run.dead = True
    return NOTHING
