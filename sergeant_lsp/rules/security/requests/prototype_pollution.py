from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge
from sergeant_lsp.rules.security.requests import unchecked_keys

_SETTING = """\
const app = require("express")();
const settings = {};

app.post("/settings", (req, res) => {
  const { section, name, value } = req.body;
"""

RULE = Rule(
    id="prototype-pollution",
    officer="security",
    severity="medium",
    cwe=(1321,),
    title="Untrusted keys can write to Object.prototype",
    explanation="""\
In JavaScript, `target[a][b] = value` with `a` set to `__proto__` adds a property to every object in
the program. That can switch off checks, crash the server or run code.

The rule needs untrusted data to choose the outer key of a nested write, or to reach a deep merge
that does not check its keys. An exported function that merges or sets by path, and never tests
its keys, is reported too.

Skip the keys `__proto__`, `constructor` and `prototype`, or keep the data in a `Map`.
""",
    example=Example(
        path="app.js",
        bad=_SETTING
        + """\
  settings[section][name] = value;
  res.sendStatus(204);
});
""",
        good=_SETTING
        + """\
  if (!["mail", "theme"].includes(section)) return res.sendStatus(400);
  settings[section][name] = value;
  res.sendStatus(204);
});
""",
    ),
    check_unit=unchecked_keys.check,
    judge_flow=judge(
        "chooses a key here that may be `__proto__`",
        "Check the key against a fixed set, or keep the data in a Map.",
        "medium",
    ),
)
