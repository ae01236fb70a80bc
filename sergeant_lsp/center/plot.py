"""The geometry of the plot of findings. Across it is in percent, and down it in pixels."""

from collections.abc import Sequence
from itertools import count
from math import ceil
from typing import NamedTuple

from sergeant_lsp.core.findings import SEVERITIES, Severity
from sergeant_lsp.missions.locker import Label

_TOP, _FLOOR, _HEIGHT = 18, 158, 180
_FEWEST_SLOTS, _MOST_TICKS = 6, 4
_BAR_SHARE = 0.5


class Part(NamedTuple):
    severity: Severity
    y: float
    height: float


class Bar(NamedTuple):
    label: Label
    total: int
    middle: float
    top: float
    parts: list[Part]


class Plot(NamedTuple):
    bars: list[Bar]
    ticks: list[tuple[int, float]]
    slot: float
    width: float
    floor: float = _FLOOR
    height: float = _HEIGHT


def plot(labels: Sequence[Label]) -> Plot:
    """A stacked bar for each, from the left, with the most severe findings at the bottom."""
    most = max((sum(label.counts.values()) for label in labels), default=0) or 1
    steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step = next(it for it in steps if it * _MOST_TICKS >= most)
    ceiling = step * ceil(most / step)
    scale, slot = (_FLOOR - _TOP) / ceiling, 100 / max(len(labels), _FEWEST_SLOTS)
    bars = []
    for index, label in enumerate(labels):
        top, parts = float(_FLOOR), []
        for severity in SEVERITIES:
            if height := label.counts.get(severity, 0) * scale:
                top -= height
                parts.append(Part(severity, top, height))
        bars.append(Bar(label, sum(label.counts.values()), (index + 0.5) * slot, top, parts))
    ticks = [(it, _FLOOR - it * scale) for it in range(0, ceiling + 1, step)]
    return Plot(bars, ticks, slot, slot * _BAR_SHARE)
