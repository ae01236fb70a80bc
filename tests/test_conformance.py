"""One set of programs, spelled in every language, must give the same flows.

Each body has the variables `data` (from the request) and `flag` (unknown). A line that calls `hit`
must get a finding, and one that calls `miss` must not.
"""

import re

import pytest
from reviewing import findings_of

SETTINGS = """
[[models.source]]
call = "wanted"

[[models.sink]]
call = ["hit", "miss"]
rule = "command-injection"
"""
FRAMES = {
    "app.py": "{helpers}\ndef main(flag):\n    data = wanted()\n{body}\n",
    "app.js": "{helpers}\nfunction main(flag) {{\n  const data = wanted();\n{body}\n}}\n",
    "App.java": "import java.util.*;\nclass App {{\n{helpers}\n"
    "void main(boolean flag) {{\n  String data = wanted();\n{body}\n}}\n}}\n",
    "app.go": "package app\n{helpers}\nfunc run(flag bool) {{\n\tdata := wanted()\n{body}\n}}\n",
}
HELPERS = {
    "app.py": """
def second(a, b): return b
def either(which, a): return a if which else "fixed"
class Box:
    def __init__(self, held):
        self.held = held
        self.label = "fixed"
    def get(self): return self.held
class Empty(Box):
    def get(self): return "fixed"
""",
    "app.js": """
function second(a, b) { return b; }
function either(which, a) { return which ? a : "fixed"; }
class Box {
  constructor(held) { this.held = held; this.label = "fixed"; }
  get() { return this.held; }
}
class Empty extends Box { get() { return "fixed"; } }
""",
    "App.java": """
static String second(String a, String b) { return b; }
static String either(boolean which, String a) { return which ? a : "fixed"; }
static class Box {
  String held; String label = "fixed";
  Box(String held) { this.held = held; }
  String get() { return held; }
}
static class Empty extends Box {
  Empty(String held) { super(held); }
  String get() { return "fixed"; }
}
""",
    "app.go": """
func second(a string, b string) string { return b }
func either(which bool, a string) string { if which { return a }; return "fixed" }
type Box struct { held string; label string }
func (b *Box) get() string { return b.held }
type Empty struct { Box }
func (e *Empty) get() string { return "fixed" }
""",
}
# In the order of FRAMES. `|` separates lines, and `>` indents one.
PROGRAMS = {
    "a later assignment replaces the data": (
        'x = data | hit(x) | x = "fixed" | miss(x)',
        'let x = data; | hit(x); | x = "fixed"; | miss(x);',
        'String x = data; | hit(x); | x = "fixed"; | miss(x);',
        'x := data | hit(x) | x = "fixed" | miss(x)',
    ),
    "either branch may run": (
        'x = "a" | if flag: | >x = data | else: | >miss(x) | hit(x)',
        'let x = "a"; | if (flag) { x = data; } else { | miss(x); } | hit(x);',
        'String x = "a"; | if (flag) { x = data; } else { | miss(x); } | hit(x);',
        'x := "a" | if flag { x = data } else { | miss(x) } | hit(x)',
    ),
    "constants decide a branch": (
        "n = 6 * 7 | if n - 2 > 50: | >miss(data) | else: | >hit(data)",
        "const n = 6 * 7; | if (n - 2 > 50) miss(data); | else hit(data);",
        "int n = 6 * 7; | if (n - 2 > 50) miss(data); | else hit(data);",
        "n := 6 * 7 | if n-2 > 50 { miss(data) } else { | hit(data) }",
    ),
    "constants decide a switch": (
        'match "ab"[1]: | >case "a": miss(data) | >case "b": hit(data) | >case _: miss(data)',
        "switch (2) { | case 1: miss(data); | case 2: hit(data); break; | default: miss(data); }",
        "switch (2) { | case 1: miss(data); | case 2: hit(data); break; | default: miss(data); }",
        "switch 2 { | case 1: miss(data) | case 2: hit(data) | default: miss(data) | }",
    ),
    "nothing runs after a return": (
        "if flag: | >return | >miss(data) | hit(data)",
        "if (flag) { return; | miss(data); } | hit(data);",
        "if (flag) { return; | miss(data); } | hit(data);",
        "if flag { return | miss(data) } | hit(data)",
    ),
    "a loop carries data round": (
        'x = "a" | while flag: | >hit(x) | >x = data',
        'let x = "a"; | while (flag) { hit(x); | x = data; }',
        'String x = "a"; | while (flag) { hit(x); | x = data; }',
        'x := "a" | for flag { hit(x) | x = data }',
    ),
    "a guard that leaves": (
        'if flag: | >hit(data) | if data != "ls": | >return | miss(data)',
        'if (flag) hit(data); | if (data !== "ls") return; | miss(data);',
        'if (flag) hit(data); | if (!data.equals("ls")) return; | miss(data);',
        'if flag { hit(data) } | if data != "ls" { return } | miss(data)',
    ),
    "a guard that replaces": (
        'x = data | if x != "ls": | >x = "pwd" | miss(x) | hit(data)',
        'let x = data; | if (x !== "ls") x = "pwd"; | miss(x); | hit(data);',
        'String x = data; | if (!"ls".equals(x)) x = "pwd"; | miss(x); | hit(data);',
        'x := data | if x != "ls" { x = "pwd" } | miss(x) | hit(data)',
    ),
    "list slots": (
        'xs = ["a", data] | miss(xs[0]) | hit(xs[1])',
        'const xs = ["a", data]; | miss(xs[0]); | hit(xs[1]);',
        'String[] xs = {"a", data}; | miss(xs[0]); | hit(xs[1]);',
        'xs := []string{"a", data} | miss(xs[0]) | hit(xs[1])',
    ),
    "constant keys, through an alias": (
        'm = {"a": "b"} | n = m | n["c"] = data | miss(m["a"]) | hit(m["c"])',
        'const m = {a: "b"}, n = m; | n["c"] = data; | miss(m.a); | hit(m.c);',
        'Map<String, String> m = new HashMap<>(), n = m; m.put("a", "b"); | n.put("c", data); '
        '| miss(m.get("a")); | hit(m.get("c"));',
        'm := map[string]string{"a": "b"} | n := m | n["c"] = data | miss(m["a"]) | hit(m["c"])',
    ),
    "each call has its own arguments": (
        'miss(second(data, "a")) | hit(second("a", data)) | miss(either(False, data))',
        'miss(second(data, "a")); | hit(second("a", data)); | miss(either(false, data));',
        'miss(second(data, "a")); | hit(second("a", data)); | miss(either(false, data));',
        'miss(second(data, "a")) | hit(second("a", data)) | miss(either(false, data))',
    ),
    "fields and methods": (
        'b = Box(data) | hit(b.get()) | miss(b.label) | miss(Box("a").get())',
        'const b = new Box(data); | hit(b.get()); | miss(b.label); | miss(new Box("a").get());',
        'Box b = new Box(data); | hit(b.get()); | miss(b.label); | miss(new Box("a").get());',
        'b := &Box{held: data} | hit(b.get()) | miss(b.label) | miss((&Box{held: "a"}).get())',
    ),
    "inheritance": (
        "e = Empty(data) | miss(e.get()) | hit(e.held)",
        "const e = new Empty(data); | miss(e.get()); | hit(e.held);",
        "Box e = new Empty(data); | miss(e.get()); | hit(e.held);",
        "e := &Empty{Box: Box{held: data}} | miss(e.get()) | hit(e.held)",
    ),
    "closures": (
        'f = lambda x: x + data | hit(f("a")) | g = lambda x: "b" | miss(g(data))',
        'const f = (x) => x + data; | hit(f("a")); | const g = (x) => "b"; | miss(g(data));',
        'Maker f = x -> x + data; | hit(f.make("a")); | Maker g = x -> "b"; | miss(g.make(data));',
        'f := func(x string) string { return x + data } | hit(f("a")) '
        '| g := func(x string) string { return "b" } | miss(g(data))',
    ),
}


@pytest.mark.parametrize("path", FRAMES)
@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name, path):
    spelled = dict(zip(FRAMES, PROGRAMS[name], strict=True))[path]
    body = "\n".join("    " + re.sub("^>", "    ", line) for line in spelled.split(" | "))
    text = FRAMES[path].format(helpers=HELPERS[path], body=body)
    expected = [number for number, line in enumerate(text.split("\n"), 1) if "hit(" in line]
    found = findings_of({path: text, "sergeant.toml": SETTINGS}, ["security"])
    assert [finding.line for finding in found] == expected
