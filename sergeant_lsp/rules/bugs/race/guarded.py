"""State that some of a file's functions guard with a lock, and another updates without it."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sergeant_lsp.analysis.names import language_of
from sergeant_lsp.analysis.taints import Hop, Site
from sergeant_lsp.ir.module import Module, Unit
from sergeant_lsp.rules.bugs.race.places import Place
from sergeant_lsp.rules.bugs.race.profiles import Profile, Use, lock_profile
from sergeant_lsp.rules.bugs.race.writes import Kind
from sergeant_lsp.rules.rule import Hit
from sergeant_lsp.rules.words import vocabulary, words_of

if TYPE_CHECKING:
    from sergeant_lsp.analysis.program import Program

MAX_CALLERS = 3
"""How many callers up a lock is looked for."""

_SIGNS = {
    "python": (b"lock:", b"Lock:", b"LOCK:", b"mutex:", b"cond:", b"condition:", b".acquire("),
    "java": (b"synchronized", b".lock("),
    "go": (b"Lock()",),
}
_LOCKING = re.compile(rb"with [\w.]+:|\.acquire\(|synchronized|ock\(")
_BEFORE_SHARING = vocabulary("init initialize new setup setstate provision configure unmarshal")
_LEAVES_IT_TO_CALLER = vocabulary("locked unlocked unsafe nolock lock held")
_SAYS_HELD = (
    rb"(?i)\b(?:hold\w*|held|acquired?|under|with|requires?|assumes?|expects?)\b[^\n(:]{0,40}(?:lock|mutex|\bmu\b)(?!:)"
    rb"|(?:lock|mutex|\bmu\b)[^\n(]{0,40}\b(?:held|acquired|locked)\b|GuardedBy|caller.{0,40}(?:lock|hold)"
    rb"|not (?:thread|goroutine|concurrency).safe|not safe for concurrent"
)
_WRITE = (
    rb"(?:%b)(?:\[.*\])?(?: ?[-+*|]?=[^=]|\+\+|--|\.\w+\()|(?:\+\+|--|del |delete\()[\w.]*(?:%b)"
)
# An override repeats the keyword to fit, whether or not its object is shared.
_SYNCHRONIZED_IN_THE_JDK = vocabulary("mark reset fillInStackTrace initCause getCause")
_SAFE_IN_ONE_STEP = rb"\bvolatile\b[^;=(]*\b(\w+) ?[;=]|\b(\w+)\s*=\s*new ConcurrentHashMap"
_ABOVE = 400


def unguarded_updates(program: "Program", path: str, module: Module) -> Iterator[tuple[str, Hit]]:
    text, signs = program.text(path), _SIGNS.get(language_of(path).name, ())
    if text is None or not any(sign in text.data for sign in signs):
        return
    file = _File(program, path, module, text.data)
    guards: dict[tuple[str | None, Place], tuple[Unit, Use]] = {}
    for unit in file.units_with(*signs):
        is_inherited = path.endswith(".java") and _short_name(unit) in _SYNCHRONIZED_IN_THE_JDK
        if is_inherited or not _LOCKING.search(text.data, unit.start, unit.end):
            continue
        profile = file.profile(unit)
        for use in (*profile.writes, *profile.guarded_reads):
            key = _key(unit, use.place)
            is_better = key not in guards or (use.kind and not guards[key][1].kind)
            if use.is_guarded and use.place.root in ("global", "receiver") and is_better:
                guards[key] = unit, use
    names = {place.shown.encode() for _, place in guards if place.fields or place.name}
    for unit in file.units_that_write(names):
        told, profile = set(), file.profile(unit)
        for use in (*profile.writes, *profile.map_reads):
            guard = guards.get(_key(unit, use.place))
            if not guard or not use.is_bare or use.place in told or not _conflicts(use, guard[1]):
                continue
            told.add(use.place)
            is_excused = is_declared_safe(text.data, use.place.shown, use.kind)
            if not is_excused and not file.is_safe(unit, MAX_CALLERS):
                yield unit.name, _hit(path, use, *guard)


def two_step_updates(program: "Program", path: str, module: Module) -> Iterator[tuple[str, Hit]]:
    """Java's state that is declared for threads to share, which keeps only single steps whole."""
    text = program.text(path) if path.endswith(".java") else None
    if text is None or not (b"volatile " in text.data or b"ConcurrentHashMap" in text.data):
        return
    declared = re.findall(_SAFE_IN_ONE_STEP, text.data)
    is_map = {(field or mapping).decode(): bool(mapping) for field, mapping in declared}
    file = _File(program, path, module, text.data)
    for unit in file.units_that_write({*map(str.encode, is_map)}):
        for use in file.profile(unit).writes:
            name = use.place.shown
            is_lost = use.kind == "count" and use.is_bare and name in is_map
            if is_lost and use.place.root != "local" and not file.is_safe(unit, MAX_CALLERS):
                advice = "Use `merge` or `compute`" if is_map[name] else "Use an atomic type"
                message = (
                    f"`{name}` is read and then written, so another thread's update in between is"
                    f" lost. {advice}, or hold a lock."
                )
                # A volatile field often has one writer and many readers.
                yield (
                    unit.name,
                    Hit(use.start, use.end, message, 80, None if is_map[name] else "low"),
                )


def _short_name(unit: Unit) -> str:
    return unit.name.rpartition(".")[2].partition("#")[0]


def is_declared_safe(source: bytes, name: str, kind: Kind | None) -> bool:
    """Whether Java declares a variable so that this kind of write to it needs no lock."""
    word = re.escape(name)
    if kind == "collection":
        pattern = rf"\b{word}\s*=[^;]{{0,80}}(?:Concurrent|CopyOnWrite|\.synchronized|Hashtable)"
    else:
        pattern = rf"\bvolatile\b[^;=(]*\b{word}\b"
    return kind not in ("count", "slot") and re.search(pattern.encode(), source) is not None


def _key(unit: Unit, place: Place) -> tuple[str | None, Place]:
    return unit.owner if place.root == "receiver" else None, place


def _conflicts(bare: Use, guarded: Use) -> bool:
    """A function may touch anything while it holds a lock, so a plain write needs a strong case."""
    if bare.kind is None:
        return guarded.kind == "collection"
    if bare.kind in ("count", "collection"):
        return True
    if bare.kind == "atomic":
        return guarded.kind in ("count", "lazy", "atomic")
    return bare.kind == "set" and guarded.kind == "count"


def _hit(path: str, use: Use, unit: Unit, guarded: Use) -> Hit:
    name, other = use.place.shown, _short_name(unit)
    if use.kind is None:
        message = (
            f"`{name}` is read here without the lock that `{other}` holds to change it, and a map "
            "that is read during a change stops the program. Take the same lock."
        )
    elif use.is_guarded:
        message = (
            f"`{name}` is updated under a read lock, which others hold too. Take the write lock."
        )
    else:
        message = (
            f"`{name}` is updated here without the lock that `{other}` holds for it, so "
            "concurrent updates can be lost. Take the same lock."
        )
    hop = Hop(Site(path, unit.name, guarded.start, guarded.end), f"`{name}` is used under a lock")
    return Hit(use.start, use.end, message, 85 if guarded.kind else 80, trace=(hop,))


class _File:
    def __init__(self, program: "Program", path: str, module: Module, data: bytes) -> None:
        self._program, self._path, self._data = program, path, data
        self._units = list(module.units.values())

    def profile(self, unit: Unit) -> Profile:
        return lock_profile(self._program, self._path, unit.name)

    def units_with(self, *words: bytes) -> list[Unit]:
        find = self._data.find
        return [it for it in self._units if any(find(w, it.start, it.end) >= 0 for w in words)]

    def units_that_write(self, names: set[bytes]) -> list[Unit]:
        """By their text, which errs toward too many."""
        either = b"|".join(map(re.escape, sorted(names)))
        # Go's maps cannot even be read during a change.
        reading = rb"|(?:%b)\[" % either if self._path.endswith(".go") else b""
        write = re.compile(_WRITE % (either, either) + reading)
        found = self.units_with(*names)
        return [it for it in found if write.search(self._data, it.start, it.end)]

    def is_safe(self, unit: Unit, depth: int) -> bool:
        """Whether it runs before its object is shared, or its callers hold the lock."""
        name = _short_name(unit)
        words = words_of(name)
        if name == "__del__" or not (_BEFORE_SHARING | _LEAVES_IT_TO_CALLER).isdisjoint(words):
            return True
        if re.search(_SAYS_HELD, self._comments(unit)):
            return True
        callers = [it for it in self.units_with(name.encode()) if it is not unit]
        held = [(it, calls[name]) for it in callers if name in (calls := self.profile(it).calls)]
        if not held:
            return not unit.public and self._is_called_nearby(name)
        return not depth or all(is_held or self.is_safe(it, depth - 1) for it, is_held in held)

    def _comments(self, unit: Unit) -> bytes:
        """Those above the unit and in it."""
        earlier = max(
            [it.end for it in self._units if it.end <= unit.start] + [unit.start - _ABOVE, 0]
        )
        above = re.split(rb"\n\s*\n", self._data[earlier : unit.start])[-1]
        code = above + self._data[unit.start : unit.end]
        return b"\n".join(re.findall(rb'(?s)""".*?"""|/\*.*?\*/|(?:#|//|@Guarded)[^\n]*', code))

    def _is_called_nearby(self, name: str) -> bool:
        """Another file of the package may hold the lock for it."""
        folder = (posixpath.dirname(self._path) or ".") + "/"
        paths = language_of(self._path).package_files(folder, "", self._program)
        texts = (self._program.text(path) for path in paths if path != self._path)
        return any(text and f"{name}(".encode() in text.data for text in texts)
