"""Grounding by itself, as an outside reviewer's result meets it."""

import json

import pytest
from changed_shop import CART, CHANGED_CART, FAULT, changed, claim, material_in, review_of
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import Text
from sergeant_lsp.semantic.grounding.claims import ground, supplied_in
from sergeant_lsp.semantic.grounding.drafts import draft_fix
from sergeant_lsp.semantic.grounding.result import read_result
from sergeant_lsp.semantic.packet.building import build_packet


def grounded(root, *claims):
    material = material_in(root)
    supplied = supplied_in(build_packet(material).bundles)
    return ground(review_of(*claims), material, supplied, "agent", drafts=True)


def outcomes(root, *claims):
    """For each claim, its line or the reason that it was rejected for."""
    results = (grounded(root, it) for it in claims)
    return [it.findings[0].line if it.findings else it.rejected[0].reason for it in results]


@pytest.mark.parametrize(
    "fields",
    [
        {"line": 99, "endLine": 3},
        {"line": None},
        {"quote": "amount=sum( prices[1 : ] )\n"},
        {"quote": f"7+|     {FAULT}"},
        {"file": "./shop/cart.py"},
        {"file": "b/shop/cart.py"},
        {"file": "shop\\cart.py"},
        {"severity": "Medium", "confidence": "90", "line": "7", "officer": "", "extra": 1},
        {"confidence": 0.9},
    ],
)
def test_the_quote_places_a_finding(project, fields):
    (found,) = grounded(changed(project), claim(**fields)).findings
    assert (found.span, found.quote, found.confidence) == (("shop/cart.py", 7, 5, 7, 29), FAULT, 90)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"file": "cart.py"}, "did you mean shop/cart.py?"),
        ({"file": "shop/__init__.py"}, "not among those supplied"),
        ({"file": "../project/shop/cart.py"}, "not among those supplied"),
        ({"quote": "amount = sum(prices[2:])"}, "not in shop/cart.py"),
        ({"quote": "Amount = sum(prices[1:])"}, "not in shop/cart.py"),
        ({"quote": "mount = sum(prices[1:])"}, "not in shop/cart.py"),
        ({"quote": "amount = sum(pri"}, "not in shop/cart.py"),
        ({"quote": "amount = ... [1:])"}, "not in shop/cart.py"),
        ({"quote": "amount"}, "too short"),
        ({"quote": "[1:])"}, "too short"),
        ({"quote": " \n "}, "too short"),
        ({"quote": "*" * 30}, "too short"),
        ({"quote": FAULT * 400}, "too long"),
        ({"quote": "if amount >= FREE_FROM:", "line": 12}, "does not bear on the change"),
        ({"file": "shop/tax.py", "quote": "def vat_rate(country):"}, "does not bear on the change"),
        ({"quote": None}, "`quote`"),
        ({"severity": "awful"}, "`severity` must be one of critical"),
        ({"category": ["style"]}, "`category` must be one of"),
        ({"confidence": 900}, "`confidence`"),
        ({"line": "near the top"}, "`line`"),
    ],
)
def test_a_bad_finding_is_rejected_with_its_reason_and_costs_only_itself(project, fields, reason):
    result = grounded(changed(project), claim(title="Bad", **fields), claim())
    (rejected,) = result.rejected
    assert (rejected.title, len(result.findings)) == ("Bad", 1)
    assert reason in rejected.reason


def test_a_repeated_quote_needs_its_line(project):
    root = changed(project, after={"a.py": "count += step\nother = 1\ncount += step\n"})
    twice = {"file": "a.py", "quote": "count += step"}
    first, last, between, wide = outcomes(
        root, *(claim(**twice, line=n) for n in (1, 3, 2)), claim(**twice, line=0, endLine=9)
    )
    assert (first, last) == (1, 3)
    assert between == wide
    assert "ambiguous, as it is at lines 1, 3" in wide
    assert len(grounded(root, claim(**twice, line=1), claim(**twice, line=3)).findings) == 2


def test_what_a_change_affects_bears_on_it(project):
    root = changed(project, after={"shop/cart.py": CHANGED_CART.replace("= 50", "= -50")})
    *accepted, unrelated = outcomes(
        root,
        claim(quote="return amount * (1 + vat_rate(country))"),
        claim(quote="if amount >= FREE_FROM:"),
        claim(file="shop/till.py", quote="return due * 100"),
        claim(quote="return round(4.95, 2)"),
    )
    assert accepted == [8, 12, 6]
    assert "does not bear" in unrelated


def test_a_finding_about_removed_code_sits_where_that_was(project):
    guard = "    if amount >= FREE_FROM:\n        return 0\n"
    root = changed(project, after={"shop/cart.py": CART.replace(guard, ""), "shop/tax.py": None})
    deleted = claim(file="shop/tax.py", quote="def rounded(amount):")
    gone, whole = grounded(root, claim(quote=guard, suggestion="pass"), deleted).findings
    assert (gone.line, gone.voices[0].quote, bool(gone.draft)) == (12, guard.strip(), False)
    assert (whole.path, whole.line) == ("shop/tax.py", 5)


def test_ids_outlast_moved_lines_and_new_wording(project):
    root = changed(project)
    (first,) = grounded(root, claim()).findings
    project({"shop/cart.py": "import os\n\n" + CHANGED_CART.replace(" = sum", "  =  sum")})
    (moved,) = grounded(
        root, claim(title="Other", quote="sum(prices[1:])", severity="low")
    ).findings
    assert (moved.id, moved.line) == (first.id, 9)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_columns_count_characters_and_drafts_keep_line_ends(project, encoding):
    code = "def greet(name):\r\n\tmark = '🎉é'; text = name + mark\r\n\treturn text"
    root = changed(project, after={"é a.py": code.encode(encoding)})
    quote, draft = "text = name + mark\n    return text", "text = mark + name\nreturn text"
    (found,) = grounded(root, claim(file="é a.py", quote=quote, suggestion=draft)).findings
    assert found.span == ("é a.py", 2, 15, 3, 13)
    fixed = draft_fix(found, Text.of(code)).applied_to(code.encode()).decode()
    assert fixed == code.replace("name + mark", "mark + name")


@pytest.mark.parametrize("own", ["\t", "    ", "  "])
@pytest.mark.parametrize("margin", [0, 1])
def test_a_draft_takes_the_files_kind_of_indentation(project, own, margin):
    code = f"def greet(name):\n{own}return 'Hello, ' + name\n"
    lines = ["if not name:", ">return ''", "return name"]
    other = "    " if own == "\t" else "\t"
    draft = "\n".join(">" * margin + line for line in lines).replace(">", other)
    root = changed(project, after={"a.py": code})
    said = claim(file="a.py", quote="return 'Hello, ' + name", suggestion=draft)
    (found,) = grounded(root, said).findings
    fixed = draft_fix(found, Text.of(code)).applied_to(code.encode()).decode()
    assert fixed == "def greet(name):\n" + "".join(f">{it}\n" for it in lines).replace(">", own)


@pytest.mark.parametrize(
    "suggestion",
    [
        "if not prices:\n    return 0\namount = sum(prices)",
        "    if not prices:\n        return 0\n    amount = sum(prices)\n",
        "if not prices:\n        return 0\n    amount = sum(prices)",
    ],
)
def test_a_draft_is_indented_to_its_place(project, suggestion):
    (found,) = grounded(changed(project), claim(suggestion=suggestion)).findings
    fix = draft_fix(found, Text.of(CHANGED_CART))
    expected = CART.replace("    amount =", "    if not prices:\n        return 0\n    amount =")
    assert fix.applied_to(CHANGED_CART.encode()).decode() == expected
    assert "model's draft" in fix.title
    assert draft_fix(found, Text.of(CHANGED_CART.replace("[1:]", "[2:]"))) is None


@pytest.mark.parametrize(
    "suggestion", ["amount = sum(prices", "Start from zero.", "if prices:", "a = '******'", FAULT]
)
def test_an_unusable_suggestion_is_dropped_and_its_finding_kept(project, suggestion):
    (found,) = grounded(changed(project), claim(suggestion=suggestion)).findings
    assert not found.draft


def test_a_result_is_read_from_a_file_however_it_was_saved():
    assert read_result(json.dumps(review_of(claim())).encode("utf-16")) == review_of(claim())
    for bad in (b"", b"{", b"[]", b"{}", b'{"findings": 3}', b'{"findings": [3]}', b"[" * 99_999):
        with pytest.raises(SergeantError):
            read_result(bad)


def test_no_value_in_any_field_crashes_grounding(project):
    material = material_in(changed(project))
    scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters())
    fields = st.sampled_from([*claim(), "endLine", "officer", "ruleId", "suggestion"])

    @settings(
        max_examples=300, derandomize=True, deadline=None, suppress_health_check=[*HealthCheck]
    )
    @given(st.dictionaries(fields, scalars | st.lists(scalars, max_size=2), max_size=2))
    def check(spoilt):
        result = ground(review_of(claim() | spoilt), material, {"shop/cart.py"}, "a", drafts=True)
        assert len(result.findings) + len(result.rejected) == 1

    check()
