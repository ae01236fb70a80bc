"""The times that result files give for their runs."""

from datetime import UTC, datetime

_WESTMOST_SECONDS = 12 * 3600
# Tools that aim at repeatable output write a time near zero.
_EARLIEST = 10**9


def moment_of(text: str | None) -> float | None:
    """The latest that it can mean: one with no zone may be anywhere's local time."""
    if not text:
        return None
    try:
        if text.isdecimal():
            seconds = float(text) / 1000 if float(text) > 1000 * _EARLIEST else float(text)
        else:
            moment = datetime.fromisoformat(text)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
            seconds += 0 if moment.tzinfo else _WESTMOST_SECONDS
    except ValueError:
        return None
    return seconds if seconds > _EARLIEST else None
