"""Random projects in four languages, whose files depend on each other in every way that rules ask.

Each module has the same few functions, which may return null, a resource or a promise, run a query
or a command, and call those of any other module.
"""

import os
import random

MODULES = ["a", "b", "c"]
FUNCTIONS = ["F", "G", "H"]
RULES = {
    "command-injection", "npe", "missing-await", "resource-leak", "n-plus-1", "import-cycle",
    "duplication", "doc-drift", "dead-code",
}  # fmt: skip
SETTINGS = [
    "",
    '[rules]\nnpe = "off"\nresource-leak = "critical"\n',
    'exclude = ["b.*", "B.java"]\n',
    'officers = ["security", "bugs", "performance", "architecture", "docs", "quality"]\n',
    "[thresholds]\nbugs = 95\n",
]

# In a template, CALL is a function of some module, NAME is the one being written, MODULE is some
# module and SELF is the one being written.
_REPEATED = [f"total = step{number}(total, x, {number})" for number in range(7)]


class Python:
    path = "py/SELF.py"
    call = "MODULE.FUNCTION"
    heads = ("import os, a, b, c\nfrom flask import request\n", "import os\nimport MODULE\n")
    functions = ("def NAME(x):\nBODY    return x\n", "async def NAME(x):\nBODY    return x\n")
    extras = ("def _spare():\n    return 1\n", "USED = MODULE._spare\n", "")
    tail = ""
    statements = (
        "x = CALL(x)", "return CALL(x)", "CALL(x)", "x = request.args['q']",
        "os.system('ls ' + x)", "if x == 'none': return None", "print(CALL(x).name)",
        "return os.environ.get(x)", "CALL(x).strip()",
        "return open('data')", "made = CALL(x); made.read()", "x.close()",
        "cursor.execute('SELECT * FROM t WHERE id = %s', (x,))", "for it in x: CALL(it)",
        "\n    ".join(_REPEATED), "print(x, (",
    )  # fmt: skip
    mention = "See [it](py/MODULE.py).\n\n```python\nfrom MODULE import FUNCTION\n```\n"


class JavaScript:
    path = "js/SELF.js"
    call = "MODULE.FUNCTION"
    heads = (
        'import cp from "child_process";\nimport fs from "fs";\nimport * as a from "./a.js";\n'
        'import * as b from "./b.js";\nimport * as c from "./c";\n',
        'import cp from "child_process";\nimport * as MODULE from "./MODULE";\n',
    )
    functions = (
        "export function NAME(x, req) {\nBODY    return x;\n}\n",
        "export async function NAME(x, req) {\nBODY    return x;\n}\n",
    )
    extras = (
        "function spare() {\n  return 1;\n}\n",
        'import express from "express";\nexpress().get("/", (req, res) => CALL(req.query.q));\n',
        "",
    )
    tail = ""
    statements = (
        "x = CALL(x);", "return CALL(x);", "CALL(x);", "x = await CALL(x);",
        'cp.exec("ls " + x);', 'if (x === "none") return null;', "use(CALL(x).name);",
        "return x.match(/a/);", "CALL(x).trim();",
        'return fs.openSync("data");', "{ const made = CALL(x); fs.readSync(made); }",
        'await pool.query("SELECT * FROM t WHERE id = $1", [x]);',
        "for (const it of x) await CALL(it);", ";\n    ".join(_REPEATED), "use(x, (",
    )  # fmt: skip
    mention = '```js\nimport { FUNCTION } from "./js/MODULE.js";\n```\n'


class Go:
    path = "go/SELF/SELF.go"
    call = "MODULE.FUNCTION"
    heads = (
        'package SELF\nimport (\n"database/sql"\n"net/http"\n"os"\n"os/exec"\n"shop/a"\n"shop/b"\n'
        '"shop/c"\n)\nvar db *sql.DB\n',
        'package SELF\nimport (\n"os/exec"\n"shop/MODULE"\n)\n',
    )
    functions = (
        "func NAME(x string) string {\nBODY    return x\n}\n",
        "func NAME(x string) *os.File {\nBODY    return os.Stdin\n}\n",
    )
    extras = (
        "func spare() {}\n",
        'func Serve(w http.ResponseWriter, r *http.Request) { CALL(r.FormValue("q")) }\n',
        "",
    )
    tail = ""
    statements = (
        "x = CALL(x)", "return CALL(x)", "CALL(x)", 'exec.Command("sh", "-c", "ls "+x).Run()',
        'if x == "none" { return nil }', "use(CALL(x).name)",
        'file, _ := os.Open("data")\n    return file', "made := CALL(x)\n    made.Stat()",
        'db.QueryRow("SELECT * FROM t WHERE id = $1", x).Scan(&x)',
        "for _, it := range all(x) { CALL(it) }", "\n    ".join(_REPEATED), "use(x, (",
    )  # fmt: skip
    mention = '```go\nimport "shop/MODULE"\n\nMODULE.FUNCTION("x")\n```\n'


class Java:
    path = "java/shop/OWNER.java"
    call = "CLASS.FUNCTION"
    heads = (
        "package shop;\nimport java.io.*;\nimport java.sql.*;\nimport javax.servlet.http.*;\n"
        "public class OWNER {\n  static Statement db;\n",
        "package shop;\nimport java.io.*;\npublic class OWNER extends CLASS {\n",
    )
    functions = (
        "  static String NAME(String x) {\nBODY    return x;\n  }\n",
        "  static InputStream NAME(String x) {\nBODY    return System.in;\n  }\n",
    )
    extras = (
        "  private int spare() { return 1; }\n",
        '  void doGet(HttpServletRequest r) { CALL(r.getParameter("q")); }\n',
        "",
    )
    tail = "}\n"
    statements = (
        "x = CALL(x);", "return CALL(x);", "CALL(x);", 'Runtime.getRuntime().exec("sh -c " + x);',
        "if (x.isEmpty()) return null;", "use(CALL(x).toString());",
        'return new FileInputStream("data");', "{ var made = CALL(x); made.read(); }",
        'db.executeQuery("SELECT * FROM t WHERE id = " + x);',
        "for (String it : all(x)) CALL(it);", ";\n    ".join(_REPEATED) + ";", "use(x, (",
    )  # fmt: skip
    mention = "```java\nimport shop.CLASS;\n\nCLASS.FUNCTION(x);\n```\n"


LANGUAGES = {"python": Python, "javascript": JavaScript, "go": Go, "java": Java}


def seeds(count):
    """TEST_SEEDS=N tries N times as many."""
    return range(count * int(os.environ.get("TEST_SEEDS", "1")))


def _filled(rng, language, template, own=""):
    other = rng.choice(MODULES)
    words = {
        "CALL": language.call, "MODULE": other, "CLASS": other.upper(),
        "FUNCTION": rng.choice(FUNCTIONS), "SELF": own, "OWNER": own.upper(),
    }  # fmt: skip
    for word, meaning in words.items():
        template = template.replace(word, meaning)
    return template


def _parts(rng, language, own):
    def function(name):
        # The last statement is half typed, which should be rare.
        weights = [4] * (len(language.statements) - 1) + [1]
        chosen = rng.choices(language.statements, weights, k=rng.randint(1, 3))
        body = "".join(f"    {_filled(rng, language, it)}\n" for it in chosen)
        return rng.choice(language.functions).replace("NAME", name).replace("BODY", body)

    head = rng.choices(language.heads, [4, 1])[0]
    return [
        "\n" * rng.randint(0, 2) + _filled(rng, language, head, own),
        *(function(name) if rng.random() < 0.85 else "" for name in FUNCTIONS),
        _filled(rng, language, rng.choice(language.extras)),
        language.tail,
    ]


class Project:
    """A project in one language, and the random edits that a user might make to it."""

    def __init__(self, language, seed):
        self.rng, self._language = random.Random(f"{language} {seed}"), LANGUAGES[language]
        self._modules = {
            _filled(self.rng, self._language, self._language.path, it): it for it in MODULES
        }
        self.paths = [*self._modules, "README.md"]
        self._parts = {path: self._fresh(path) for path in self.paths}
        self.files = {path: "".join(parts) for path, parts in self._parts.items()}
        self.files |= {"go/go.mod": "module shop\n"} if language == "go" else {}

    def _fresh(self, path):
        if path in self._modules:
            return _parts(self.rng, self._language, self._modules[path])
        return [_filled(self.rng, self._language, self._language.mention) + "\n" for _ in "abc"]

    def edited(self, path):
        """The text of one of `paths`, with one part written afresh."""
        fresh = self._fresh(path)
        index = self.rng.randrange(len(fresh) - bool(path in self._modules))
        self._parts[path][index] = fresh[index]
        return "".join(self._parts[path])

    def change(self):
        """Edits, deletes, restores or renames a file, or changes the settings."""
        rng, files = self.rng, dict(self.files)
        path, chance = rng.choice(self.paths), rng.random()
        if path not in files or chance < 0.75:
            files[path] = self.edited(path)
        elif chance < 0.83:
            del files[path]
        elif chance < 0.95:
            folder, slash, name = path.rpartition("/")
            files[rng.choice([f"{folder}{slash}old_{name}", f"moved/{name}"])] = files.pop(path)
        else:
            files["sergeant.toml"] = rng.choice(SETTINGS)
        self.files = files
        return files
