"""A flow is found by what the code does, not by how it is spelled."""

import pytest
from reviewing import findings_of

# Each has a module, and the call in it that is the sink for a rule.
PYTHON_SINKS = [
    ("os", "system", "command-injection"),
    ("pickle", "loads", "unsafe-deserialization"),
    ("requests", "get", "ssrf"),
    ("shutil", "rmtree", "path-traversal"),
    ("markupsafe", "Markup", "xss"),
    ("builtins", "eval", "code-injection"),
]
JAVASCRIPT_SINKS = [
    ("child_process", "execSync", "command-injection"),
    ("fs", "readFileSync", "path-traversal"),
    ("axios", "get", "ssrf"),
    ("vm", "runInNewContext", "code-injection"),
]
FLASK = "import flask\ndef view():\n    q = flask.request.args['q']\n    "
EXPRESS = "require('express')().get('/', (a, b) => { const q = a.query.q; USE });\n"
PYTHON = {
    "plain": {"m.py": f"import MODULE\n{FLASK}MODULE.CALL(q)\n"},
    "aliased module": {"m.py": f"import MODULE as zz\n{FLASK}zz.CALL(q)\n"},
    "aliased name": {"m.py": f"from MODULE import CALL as zz\n{FLASK}zz(q)\n"},
    "held in a variable": {"m.py": f"import MODULE\nzz = MODULE.CALL\n{FLASK}zz(q)\n"},
    "passed as a value": {
        "m.py": f"import MODULE\ndef _do(f, x): f(x)\n{FLASK}_do(MODULE.CALL, q)\n"
    },
    "re-exported from a package": {
        "p/__init__.py": "from .deep import zz\n",
        "p/deep.py": "import MODULE\ndef zz(*, w): return _inner([w])\n"
        "def _inner(a): MODULE.CALL(a[0])\n",
        "m.py": f"import p\n{FLASK}p.zz(w=q)\n",
    },
    "in a method": {
        "k.py": "import MODULE\nclass K:\n    def __init__(s, v): s.v = v\n"
        "    def go(s): MODULE.CALL(s.v)\n",
        "m.py": f"from k import K\n{FLASK}K(q).go()\n",
    },
}
JAVASCRIPT = {
    "plain": {"m.js": "const zz = require('MODULE');\n" + EXPRESS.replace("USE", "zz.CALL(q)")},
    "aliased name": {
        "m.ts": "import {CALL as zz} from 'MODULE';\n" + EXPRESS.replace("USE", "zz(q)")
    },
    "destructured": {
        "m.js": "const {CALL: zz} = require('MODULE');\n" + EXPRESS.replace("USE", "zz(q)")
    },
    "in a callback": {
        "m.js": EXPRESS.replace(
            "USE", "Promise.resolve([q]).then(([w]) => require('MODULE').CALL(w))"
        )
    },
    "re-exported": {
        "lib/index.ts": "export * from './deep';\n",
        "lib/deep.ts": "import * as m from 'MODULE';\n"
        "export const zz = async ({w}) => m.CALL(w);\n",
        "m.ts": "import {zz} from './lib';\n" + EXPRESS.replace("USE", "zz({w: q})"),
    },
}
CASES = [
    pytest.param(files, *sink, id=f"{sink[0]}.{sink[1]} {name}")
    for disguises, sinks in ((PYTHON, PYTHON_SINKS), (JAVASCRIPT, JAVASCRIPT_SINKS))
    for name, files in disguises.items()
    for sink in sinks
]


def rules_found(files, module, call, source=None):
    def spelled(text):
        text = text.replace("MODULE", module).replace("CALL", call)
        return (
            text.replace("flask.request.args['q']", source).replace("a.query.q", source)
            if source
            else text
        )

    found = findings_of({path: spelled(text) for path, text in files.items()})
    return [finding.rule for finding in found if finding.severity in ("critical", "high")]


@pytest.mark.parametrize(("files", "module", "call", "rule"), CASES)
def test_a_disguised_flow_is_found_and_a_constant_is_not(files, module, call, rule):
    assert rules_found(files, module, call) == [rule]
    assert rules_found(files, module, call, source="'fixed'") == []


def test_a_namesake_of_the_projects_own_is_no_sink():
    files = {"m.py": f"def eval(text): return len(text)\n{FLASK}eval(q)\n"}
    assert findings_of(files) == []
