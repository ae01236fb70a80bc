"""Honest code of an extreme shape, at any size. Each project holds one command injection."""

SHAPES = {}


def shape(name, size, make):
    """`size` is the most that the shape is expected to reach in real code."""
    SHAPES[name] = size, make


def each(count, piece, between="\n"):
    """`#` in the piece is its number, `^` and `~` its neighbours, and `##` a real `#`."""
    form = piece.replace("%", "%%").replace("#", "%(n)d").replace("%(n)d" * 2, "#")
    form = form.replace("^", "%(before)d").replace("~", "%(after)d")
    return between.join(
        form % {"n": n, "before": n - 1, "after": n + 1} for n in range(1, count + 1)
    )


def python(body="", top="", **others):
    inside = "".join(f"    {line}\n" for line in body.split("\n"))
    head = f"import os\nfrom flask import request\n{top}\n"
    view = f'def view(db, k):\n    a = request.args["a"]\n{inside}    os.system(a)\n'
    return {"app.py": head + view, **others}


def javascript(body="", top="", name="app.js", **others):
    head = f'const {{ exec }} = require("child_process");\n{top}\n'
    view = f"async function view(req, res) {{\nlet a = req.query.a;\n{body}\nexec(a);\n}}\n"
    return {name: head + view, **others}


def java(body="", top="", **others):
    head = f"import jakarta.servlet.http.HttpServletRequest;\nclass App {{\n{top}\n"
    view = "void view(HttpServletRequest request, int k) throws Exception {\n"
    view += f'String a = request.getParameter("a");\n{body}\nRuntime.getRuntime().exec(a);\n}}\n'
    return {"App.java": head + view + "}\n", **others}


def go(body="", top="", **others):
    head = f'package app\nimport ("net/http"; "os/exec"; "os")\n{top}\n'
    view = f'func view(r *http.Request, k int) {{\na := r.FormValue("a")\n{body}\n'
    return {"app.go": head + view + "exec.Command(a).Run()\n}\n", **others}


def repeated(name, size, language, piece, around="@", between="\n", where="body"):
    """The piece many times over, in place of the `@`."""

    def make(n):
        return language(**{where: around.replace("@", each(n, piece, between), 1)})

    shape(f"{language.__name__} {name}", size, make)


def nested(name, size, language, opening, core, closing, around="@"):
    def make(n):
        return language(around.replace("@", each(n, opening, "") + core + closing * n))

    shape(f"{language.__name__} {name}", size, make)


def indented(n, opening):
    return "\n".join(" " * depth + opening for depth in range(n)) + "\n" + " " * n + "db(a)"


for language, let, end in (python, "", ""), (javascript, "let ", ";"), (java, "var ", ";"):
    repeated("sum", 5000, language, "k", f"{let}b = @{end}", " + ")
    repeated("joined text", 5000, language, '"x#" + k', f"a = a + @{end}", " + ")
    repeated("call chain", 5000, language, ".add(#)\n", f"{let}b = (a@){end}", "")
    repeated("arguments", 5000, language, "k", f"use(@){end}", ", ")
    repeated("variables", 5000, language, f"{let}v# = use(a, #){end}")
    repeated("appends", 5000, language, f'a += "x#"{end}')
    nested("brackets", 1000, language, "(\n", "k", ")", f"{let}b = @{end}")
    nested("nested calls", 1000, language, "use(\n", "k", ")", f"{let}b = @{end}")
repeated("sum", 5000, go, "k", "b := @", " + ")
repeated("joined text", 5000, go, '"x#" + a', "a = a + @", " + ")
repeated("call chain", 5000, go, ".Add(#)", "b := start()@", "")
repeated("variables", 5000, go, "v# := use(a, #)")
nested("nested calls", 1000, go, "use(", "k", ")", "b := @")

repeated("alternatives", 2000, python, "k == #", "if @:\n    db()", " or ")
repeated("conjunction", 2000, python, "k.f#", "if @:\n    db()", " and ")
repeated("ladder", 2000, python, "elif k == #:\n    b = db(#)", "if k == 0:\n    b = 0\n@")
repeated("conditionals", 1000, python, "# if k == # else", "b = @ 0", " ")
repeated("match", 2000, python, "    case #:\n        b = db(#)", "match k:\n@")
repeated("ifs", 3000, python, "if k.f#:\n    v# = db(#)")
repeated("early returns", 3000, python, "if k == #:\n    return db(#)")
repeated("loops", 2000, python, "for x in db(#):\n    k.append(x)")
repeated("tries", 2000, python, "try:\n    v# = db(#)\nexcept KeyError:\n    pass")
repeated("files opened", 2000, python, 'f# = open("x#")\nf#.read()')
repeated("lambdas", 2000, python, "db(lambda x: x + k + #)")
repeated("attributes", 2000, python, ".f#", "b = k@", "")
repeated("sinks", 3000, python, 'os.system(request.args["k#"])')
repeated("table", 20000, python, '    "k#": (#, "v#"),', "TABLE = {\n@\n}", where="top")
repeated("one-line table", 20000, python, '"é#"', "TABLE = [@]", ", ", "top")
repeated("long string", 50000, python, "word#", 'TEXT = "@"', " ", "top")
repeated("constants", 10000, python, 'NAME_# = "value #"', where="top")
repeated("imports", 3000, python, "from lib# import name#", where="top")
repeated("functions", 5000, python, "def f#(x):\n    return x.y + #\n", where="top")
repeated("namesakes", 3000, python, "def _(x):\n    return x + #\n", where="top")
repeated("calls in a row", 2000, python, "def f#(x):\n    return f~(x)\n", where="top")
repeated(
    "subclasses", 1000, python, "class C#(C^):\n    def m#(self):\n        self.m^()", where="top"
)
repeated(
    "methods",
    3000,
    python,
    "    def m#(self):\n        self.v# = self.v^",
    "class C:\n@",
    where="top",
)
repeated("findings", 5000, python, "def f#(x=[]):\n    x.append(#)\n    return x\n", where="top")
repeated("secrets", 3000, python, 'PASSWORD_# = "q8Zr#Lw2xTk9vB4"', where="top")
repeated(
    "suppressions",
    3000,
    python,
    "def f#():\n    eval(request.data)  ## sergeant: ignore[code-injection] known",
    where="top",
)
repeated(
    "routes",
    2000,
    python,
    '@app.route("/p#")\ndef f#():\n    return db(request.args["a"])',
    "from flask import Flask\napp = Flask(__name__)\n@",
    where="top",
)
repeated("syntax errors", 2000, python, "def f#(x):\n    print x, # +\n", where="top")
for opening in ("if k:", "for x in k:", "with db() as x:", "def inner():"):
    shape(f"python nested {opening}", 90, lambda n, opening=opening: python(indented(n, opening)))

for language in (javascript, java):
    repeated("alternatives", 2000, language, "k == #", "if (@) { use(); }", " || ")
    repeated("ladder", 2000, language, "if (k == #) { use(#); }", between=" else\n")
    repeated("conditionals", 1000, language, "k == # ? # :", "use(@ 0);", " ")
    repeated("switch", 3000, language, "case #: use(#); break;", "switch (k) {\n@\n}")
    repeated("falling through", 2000, language, "case #: use(#);", "switch (k) {\n@\n}")
    repeated("ifs", 3000, language, "if (has(#)) { var v# = use(#); }")
    nested("nested ifs", 500, language, "if (has(#)) {\n", "use(a);", "}\n")
    nested("nested loops", 200, language, "while (has(#)) {\n", "use(a);", "}\n")
    nested("nested tries", 200, language, "try {\n", "use(a);", "} finally { use(k); }\n")
nested("callbacks", 200, javascript, "use((x#) => {\n", "use(a);", "});\n")
nested("nested objects", 1000, javascript, "{ k#: ", "a", "}", "use(@);")
nested("nested elements", 500, javascript, "<div>", "{a}", "</div>", "use(@);")
repeated("promise chain", 1000, javascript, ".then((x) => use(x, #))", "await start()@;")
repeated("awaits", 3000, javascript, "const v# = await use(#);")
repeated("template", 5000, javascript, "x${k}#", "use(`@`);", " ")
repeated(
    "table", 20000, javascript, '{ id: #, name: "v#" },', "const TABLE = [\n@\n];", where="top"
)
repeated("imports", 3000, javascript, 'const m# = require("./m#");', where="top")
repeated("exports", 3000, javascript, "exports.f# = function (x) { return x + #; };", where="top")
repeated("functions", 5000, javascript, "function f#(x) {\n  return x.y + #;\n}", where="top")
repeated(
    "wrapped functions",
    3000,
    javascript,
    "function f#(x) {\n  return g(x.y + #);\n}",
    "(function () {\n@\n})();",
    where="top",
)
repeated("inner functions", 3000, javascript, "function f#(x) {\n  return g(x.y + #);\n}")
repeated(
    "routes",
    2000,
    javascript,
    'app.get("/p#", (req, res) => {\n  res.send(req.query.a);\n});',
    'const app = require("express")();\n@',
    where="top",
)
shape(
    "javascript one line",
    3000,
    lambda n: javascript(top=each(n, "function é#(x){if(x==x)eval(x)}", ""), name="app.ts"),
)
shape(
    "javascript tests",
    3000,
    lambda n: javascript(
        **{
            "app.test.js": 'describe("all", () => {\n'
            + each(n, 'it("works #", () => {\n  expect(f(#)).toBe(#);\n});')
            + "\n});\n"
        }
    ),
)
repeated("methods", 5000, java, "int m#(int x) {\n  return m~(x) + #;\n}", where="top")
repeated("overloads", 1000, java, "void visit(T# x) {\n  visit(x.next());\n}", where="top")
repeated(
    "fields", 3000, java, "private int v#;\nsynchronized int get#() { return v#++; }", where="top"
)
repeated("enum", 5000, java, 'V#("v#")', "enum E {\n@;\nE(String s) {}\n}", ",\n", "top")
repeated("table", 20000, java, "#", "static int[] TABLE = {@};", ", ", "top")
repeated(
    "subclasses", 1000, java, "static class C# extends C^ { void m#() { m^(); } }", where="top"
)
repeated("ladder", 2000, go, "if k == # {\nuse(#)\n}", between=" else ")
repeated("switch", 3000, go, "case #:\nuse(#)", "switch k {\n@\n}")
repeated(
    "checked errors",
    2000,
    go,
    'f#, err := os.Open("x")\nif err != nil {\nreturn\n}\ndefer f#.Close()',
)
repeated("goroutines", 1000, go, "go func() { k += # }()")
repeated("table", 20000, go, '{#, "v#"},', "var table = []row{\n@\n}", where="top")
repeated("constants", 10000, go, "c#", "const (\nc0 = iota\n@\n)", where="top")
repeated("functions", 5000, go, "func f#(x int) int {\nreturn x + #\n}", where="top")
repeated("types", 2000, go, "type T# struct{ v int }\nfunc (t *T#) Run() { t.v++ }", where="top")
nested("nested ifs", 500, go, "if has(#) {\n", "use(a)", "}\n")


def across(name, size, language, path, text):
    def make(n):
        files = zip(each(n, path, "\0").split("\0"), each(n, text, "\0").split("\0"), strict=True)
        return language() | dict(files)

    shape(name, size, make)


across(
    "python calls across files",
    2000,
    python,
    "m#.py",
    "from m~ import f~\ndef f#(x):\n    return f~(x)\n",
)
across(
    "python classes across files",
    1000,
    python,
    "m#.py",
    "from m~ import C~\nclass C#(C~):\n    def m#(self):\n        self.m~()\n",
)
across(
    "python star imports", 500, python, "m#.py", "from m~ import *\ndef f#(x):\n    return len(x)\n"
)
across(
    "javascript re-exports",
    1000,
    javascript,
    "m#.js",
    'export * from "./m~";\nexport const f# = (x) => x;\n',
)
across(
    "java package",
    2000,
    java,
    "C#.java",
    "class C# { String f(String x) { return new C~().f(x); } }\n",
)
across("go package", 2000, go, "m#.go", "package app\nfunc f#(x string) string { return f~(x) }\n")


def beside(name, size, path, piece, around="@", between="\n"):
    shape(name, size, lambda n: python() | {path: around.replace("@", each(n, piece, between), 1)})


WORKFLOW, JOBS = ".github/workflows/ci.yml", "on: issues\njobs:\n"
beside(
    "workflow steps",
    2000,
    WORKFLOW,
    "    - run: echo ${{ github.event.issue.title }} #",
    JOBS + "  a:\n    steps:\n@\n",
)
beside(
    "workflow jobs",
    1000,
    WORKFLOW,
    "  j#:\n    needs: j^\n    steps:\n    - uses: a/b@v#",
    JOBS + "@\n",
)
beside(
    "workflow script",
    2000,
    WORKFLOW,
    "        echo ${{ github.event.issue.title }} #",
    JOBS + "  a:\n    steps:\n    - run: |\n@\n",
)
beside("markdown links", 5000, "README.md", "See [page](docs/p#.md) and `app.f#()`.\n")
beside("markdown paragraph", 5000, "README.md", "See [page](docs/p#.md) and `app.f#()`.")
beside("markdown headings", 5000, "README.md", "Part #\n---\n[up](##part-^)\n")
beside("markdown blocks", 2000, "README.md", "```python\nfrom app import f#\n```\n")
beside("rest page", 5000, "docs/index.rst", ".. autofunction:: app.f#\n\nSee :func:`app.f#`.\n")
beside("environment file", 5000, ".env.production", "DB#_PASSWORD=q8Zr#Lw2xTk9vB4")
beside("one-line json", 20000, "data.json", '{"id":#,"token":"q8Zr#Lw2xTk9vB4"}', "[@]", ",")
beside("yaml data", 20000, "data.yml", "- name: n#\n  password: ${P#}")
beside("page scripts", 2000, "index.html", "<p>#</p><script>use(location.hash, #);</script>")
beside("merge markers", 2000, "notes.txt", "<<<<<<< HEAD\na#\n=======\nb#\n>>>>>>> other")
shape(
    "template",
    3000,
    lambda n: python(
        'render_template("p.html", a=a)',
        "from flask import render_template",
        **{"templates/p.html": each(n, "{% if a %}<p>{{ a|safe }} {{ b# }}</p>{% endif %}")},
    ),
)
