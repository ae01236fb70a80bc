"""A YAML file as a tree that keeps its byte offsets, however much of it parses."""

import re

import yaml
from msgspec import Struct, field

from sergeant_lsp.core.limits import MAX_YAML_DEPTH, MAX_YAML_REPAIRS
from sergeant_lsp.core.text import Text

# With only ASCII left, the parser's character offsets are the text's byte offsets.
_TO_ASCII = bytes(byte if 32 <= byte < 127 or byte in b"\t\r\n" else 120 for byte in range(256))
# A masked secret would read as an alias.
_MASKED = re.compile(rb"\*{3,}")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Node(Struct, eq=False):
    """A scalar, sequence or mapping. An alias is the very node that it refers to."""

    start: int = 0
    end: int = 0
    value: str = ""
    style: str = ""
    """A scalar's quote or block sign; `{` for a collection in brackets."""
    children: list["Node"] = field(default_factory=list)
    """A sequence's items, or a mapping's keys and values in turn."""
    is_mapping: bool = False
    is_anchored: bool = False

    @property
    def entries(self) -> list[tuple["Node", "Node"]]:
        pairs = zip(self.children[::2], self.children[1::2], strict=False)
        return list(pairs) if self.is_mapping else []

    @property
    def items(self) -> list["Node"]:
        return [] if self.is_mapping else self.children

    def get(self, *keys: str) -> "Node":
        """The node under these keys, else an empty one."""
        node = self
        for name in keys:
            node = next((value for key, value in node.entries if key.value == name), _ABSENT)
        return node

    def __bool__(self) -> bool:
        return bool(self.value or self.children)


_ABSENT = Node()


def parse(text: Text) -> Node:
    """The first document. Lines that do not parse are left out, as when one is half typed."""
    data = _MASKED.sub(lambda run: b"x" * len(run[0]), text.parsable().translate(_TO_ASCII))
    best, furthest = _ABSENT, -1
    for _ in range(MAX_YAML_REPAIRS):
        top, failure = _compose(data.decode())
        if failure is None:
            return top.children[0] if top.children else _ABSENT
        if top.children and failure >= furthest:
            best, furthest = top.children[0], failure
        line = text.line_of(failure)
        start, end = text.line_start(line), text.line_start(line + 1)
        data = data[:start] + re.sub(rb"[^\r\n]", b" ", data[start:end]) + data[end:]
    return best


def _compose(source: str) -> tuple[Node, int | None]:
    """Builds from events, since PyYAML's composer recurses and keeps nothing after an error."""
    top = Node()
    unclosed, anchors = [top], dict[str | None, Node]()
    try:
        for event in yaml.parse(source, _LOADER):
            start, end = event.start_mark.index, event.end_mark.index  # type: ignore[union-attr]
            if isinstance(event, yaml.AliasEvent):
                unclosed[-1].children.append(anchors.get(event.anchor, _ABSENT))
            elif isinstance(event, yaml.CollectionEndEvent):
                unclosed.pop().end = end
            elif isinstance(event, yaml.NodeEvent):
                node = anchors[event.anchor] = Node(start, end, is_anchored=bool(event.anchor))
                unclosed[-1].children.append(node)
                if isinstance(event, yaml.ScalarEvent):
                    node.value, node.style = event.value, event.style or ""
                elif isinstance(event, yaml.CollectionStartEvent):
                    node.is_mapping = isinstance(event, yaml.MappingStartEvent)
                    node.style, node.end = "{" if event.flow_style else "", len(source)
                    unclosed.append(node)
            if len(unclosed) > MAX_YAML_DEPTH:
                return top, start
    except yaml.MarkedYAMLError as error:
        # An unclosed quote or bracket, or a key with no colon, is at fault where it begins.
        unclosed_token = re.search("quoted|flow|simple key", error.context or "")
        mark = error.context_mark if unclosed_token else error.problem_mark
        return top, mark.index if mark else 0
    return top, None
