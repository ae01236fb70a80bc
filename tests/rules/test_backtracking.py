"""The verdicts on patterns agree with how many steps a backtracking matcher really takes."""

import random

import pytest

from sergeant_lsp.rules.security.redos.backtracking import is_exponential

LETTERS = "ab"


def generated(rng, depth):
    """A pattern's text, and a function that gives where each way of matching it ends."""
    kind = rng.choice(["letter", "sequence", "either", "repeat"]) if depth else "letter"
    if kind == "letter":
        letters = rng.choice([*LETTERS, LETTERS])
        return f"[{letters}]", lambda text, at: [at + 1] * (text[at : at + 1] in tuple(letters))
    (one, first), (other, second) = generated(rng, depth - 1), generated(rng, depth - 1)
    if kind == "sequence":
        return one + other, lambda text, at: (e for m in first(text, at) for e in second(text, m))
    if kind == "either":
        return f"(?:{one}|{other})", lambda text, at: (
            e for f in (first, second) for e in f(text, at)
        )
    return f"(?:{one})+", repeated(first)


def repeated(once):
    def ways(text, at):
        for middle in once(text, at):
            yield from ways(text, middle)
            yield middle

    return ways


def explodes(ways):
    """Twelve repeats of an ambiguous text have at least 2^12 readings."""
    pumps = [""]
    for _ in range(5):
        pumps = ["", *(pump + letter for pump in pumps for letter in LETTERS)]
    return any(count >= 2**12 - 1 for pump in pumps for count, _ in enumerate(ways(pump * 12, 0)))


@pytest.mark.parametrize("seed", range(60))
def test_the_verdict_matches_a_count_of_readings(seed):
    text, once = generated(random.Random(seed), 2)
    verdict = is_exponential(f"^(?:{text})+$", to_end=False, merges_alternatives=False)
    assert verdict == explodes(repeated(once)), text


def test_a_huge_pattern_is_passed_over():
    assert not is_exponential(
        "(" * 9 + "a+" + "){4}" * 8 + ")+$", to_end=True, merges_alternatives=True
    )
