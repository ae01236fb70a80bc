"""What a path says about the file at it."""

import re
from functools import lru_cache

_TEST_FOLDER = re.compile(
    r"""(?:^|/)(?:
        (?:(?:unit|integration|functional|e2e|acceptance|smoke)[_-]?)?[Tt]ests?
      | \w+[_-]tests | __tests?__ | __mocks__ | __fixtures__ | __snapshots__
      | testdata | test[_-](?:data|fixtures) | e2e | cypress
      | src/(?:[a-z]+Test|testFixtures|it(?=/(?:java|kotlin)/))
    )/""",
    re.VERBOSE,
)
_TEST_FILE = re.compile(
    r"""(?: tests? | conftest | tests?_.+ | .+_tests? ) \.pyi?
      | (?: tests? | setupTests | .+[._-](?:test|spec) | .+\.(?:cy|e2e) ) \.[cm]?[jt]sx?
      | .+_test\.go
      | (?: Test[A-Z0-9_]\w* | \w*(?:Tests?|TestCase) | \w*[a-z0-9]IT ) \.(?:java|kt)
    """,
    re.VERBOSE,
)
# Only JavaScript's tools keep tests here; elsewhere it is a package about specifications.
_SPEC_SCRIPT = re.compile(r"(?:^|/)specs?/.*\.[cm]?[jt]sx?$")
_ILLUSTRATION = re.compile(
    r"""(?:^|/)(?: docs? | doctests | website | _?examples? | samples? | demos? | bench(?:marks?)?
      | (?:dummy|fake|mock|stub|test)[_-]?servers?
    )/""",
    re.VERBOSE,
)
_PRODUCTION_SOURCE_SET = re.compile(r"(?:^|/)src/main/(?:java|kotlin)/")


@lru_cache(maxsize=8192)
def is_test(path: str) -> bool:
    """Whether a root-relative path is test code or a test's data, by test runners' conventions."""
    if production := _PRODUCTION_SOURCE_SET.search(path):
        return bool(_TEST_FOLDER.search(path[: production.start() + 1]))
    return bool(
        _TEST_FILE.fullmatch(path.rpartition("/")[2])
        or _TEST_FOLDER.search(path)
        or _SPEC_SCRIPT.search(path)
    )


@lru_cache(maxsize=1024)
def is_illustration(path: str) -> bool:
    """Samples, docs, benchmarks and stand-in servers. Java's `com/example` is no sample."""
    return bool(_ILLUSTRATION.search(re.split(r"\bsrc/(?:main|test)/|\b(?:com|org)/", path)[0]))


def is_product(path: str) -> bool:
    return not is_test(path) and not is_illustration(path)


def is_document(path: str) -> bool:
    """Whether a file is prose for people to read."""
    name = path.rpartition("/")[2].lower()
    if name.endswith(".txt"):
        return name.startswith("readme") or bool(re.search(r"(?:^|/)docs?/(?!requirements)", path))
    return name == "readme" or name.endswith((".md", ".mdx", ".markdown", ".rst", ".adoc"))
