"""Telling the regular expressions that match any text."""

import re
import warnings

MAX_PROBED_PATTERN = 300
_PROBES = ("", "a", "Z9", " ", "-/.", "a b:")


def always_matches(source: str, is_whole: bool) -> bool:
    """It is tried on a few texts, too short for any pattern to take long over."""
    if len(source) > MAX_PROBED_PATTERN or not re.search(r"[*?|]|\{0", source):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            pattern = re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", source))
    except (re.error, OverflowError, RecursionError):
        return False
    return all(map(pattern.fullmatch if is_whole else pattern.match, _PROBES))
