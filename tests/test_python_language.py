"""Data is followed through Python's syntax, and imports in the layouts that projects use."""

import textwrap

import pytest
from reviewing import findings_of

PRELUDE = (
    "import os\nfrom flask import request\n\n\nasync def _view(other):\n    data = request.data\n"
)

FLOWS = [
    "a = b = data\nos.system(a)",
    "a = other.b = data\nos.system(a)",
    "a, (b, *c) = 1, (2, data)\nos.system(c[0])",
    "if (a := data):\n    os.system(a)",
    "a: 'str' = data\nos.system(a)",
    "os.system(f'{data!r:>{other}}')",
    "os.system(f'{data=}')",
    """os.system(f"{f'{data}'} {other["key"]}")""",
    "os.system('a' f'{data}' \\\n  'b')",
    "os.system(  # why\n    data  # how\n)",
    "os.system(*[data])",
    "os.system(**{'command': data})",
    "(lambda a=data: os.system(a))()",
    "[os.system(b) for a in [data] if a for b in [a]]",
    "os.system({k: v for k, v in [(1, data)]}[1])",
    "async for a in data:\n    os.system(a)",
    "async with (other as a, data as b):\n    os.system(b)",
    "try:\n    other()\nexcept* OSError:\n    os.system(data)",
    "try:\n    other()\nexcept (A, B) as e:\n    raise\nelse:\n    os.system(data)",
    "try:\n    other()\nfinally:\n    # why\n    os.system(data)",
    "while other:\n    continue\nelse:\n    os.system(data)",
    "match data:\n    case [_, *rest]:\n        os.system(rest[0])",
    "match data:\n    case {'a': str(a)} if a:\n        os.system(a)",
    "match data:\n    case other.Job(name=a) | [a]:\n        os.system(a)",
    "match other, data:\n    case (1, a):\n        os.system(a)",
    "match data:\n    case str() as a:\n        os.system(a)",
    "match data:\n    case 'a' | -1:\n        pass\n    case _:\n        os.system(data)",
    "def inner[T](a: T, /, *, b=1):\n    os.system(a)\ninner(data)",
    "a = ''\ndef inner():\n    nonlocal a\n    a = data\ninner()\nos.system(a)",
    "def inner():\n    yield from [data]\nos.system(next(inner()))",
    "class Job:\n    def run(self, a):\n        os.system(a)\nJob().run(data)",
    "type Text = str\nprint(1, end=''); os.system(data)",
    "größe = data\nos.system(größe)",
    "from os import (\n    path,  # why\n    system as run,\n)\nrun(data)",
    "if 1 < 2 <= 2 is not None:\n    os.system(data)",
]

SAFE = [
    "os.system(f'sleep {data:d}')",
    "os.system(f'{{data}}')",
    "os.system(t'{data}')",
    "a = b = 'ls'\nos.system(a + b)",
    "a = {'x': data, 'y': data}\ndel a['x'], a['y']\nos.system(a['y'])",
    "a = 'ls'\n[a for a in data]\nos.system(a)",
    "match data:\n    case 'ls' | 'pwd':\n        os.system(data)",
    "match data:\n    case ('ls' | 'pwd') as a:\n        os.system(a)",
    "match 'b':\n    case 'a':\n        os.system(data)",
    "if 0x10 != 1_6 or not 1 < 2 < 3:\n    os.system(data)",
    "if '\\x41' != 'A' or r'\\n' == '\\n':\n    os.system(data)",
    "assert data in ('ls', 'pwd'), f'Not {data}'\nos.system(data)",
]


def rules_in(body):
    source = PRELUDE + textwrap.indent(body, "    ") + "\n"
    return [found.rule for found in findings_of({"app.py": source}, ["security"])]


@pytest.mark.parametrize("body", FLOWS)
def test_data_flows(body):
    assert rules_in(body) == ["command-injection"]


@pytest.mark.parametrize("body", SAFE)
def test_data_does_not_flow(body):
    assert rules_in(body) == []


SOURCE = "from flask import request\n\n\ndef read():\n    return request.data\n"
HARMLESS = "def read():\n    return 'ls'\n"

# The importer, its import, and the project's other files.
LAYOUTS = [
    ("app.py", "from inputs import read", {"inputs.py": SOURCE}),
    ("tools/app.py", "from inputs import read", {"tools/inputs.py": SOURCE, "inputs.py": HARMLESS}),
    ("src/shop/app.py", "from shop.io import read", {"src/shop/io.py": SOURCE}),
    ("bin/app.py", "from shop.io import read", {"src/shop/io.py": SOURCE}),
    ("shop/a/app.py", "from ..b.inputs import read", {"shop/b/inputs.py": SOURCE}),
    ("shop/app.py", "from . import inputs as i\nread = i.read", {"shop/inputs.py": SOURCE}),
    ("shop/app.py", "from . import read", {"shop/__init__.py": SOURCE}),
    (
        "app.py",
        "import shop.web.inputs\nread = shop.web.inputs.read",
        {"shop/web/inputs.py": SOURCE, "shop/a.py": ""},
    ),
    ("app.py", "import shop.web as w\nread = w.read", {"shop/web/__init__.py": SOURCE}),
    ("app.py", "from shop import *", {"shop/__init__.py": "from .a import *", "shop/a.py": SOURCE}),
    (
        "app.py",
        "from shop import fetch as read",
        {"shop/__init__.py": "from shop._in import read as fetch", "shop/_in.py": SOURCE},
    ),
    (
        "app.py",
        "try:\n    from fast import read\nexcept ImportError:\n    from slow import read",
        {"slow.py": SOURCE},
    ),
    (
        "services/b/app/main.py",
        "from app.inputs import read",
        {"services/a/app/inputs.py": HARMLESS, "services/b/app/inputs.py": SOURCE},
    ),
    (
        "services/api/main.py",
        "from common.inputs import read",
        {"libs/common/common/__init__.py": "", "libs/common/common/inputs.py": SOURCE},
    ),
    (
        "site/apps/shop/views.py",
        "from accounts.inputs import read",
        {
            "site/apps/__init__.py": "",
            "site/apps/shop/__init__.py": "",
            "site/apps/accounts/__init__.py": "",
            "site/apps/accounts/inputs.py": SOURCE,
        },
    ),
    (
        "app/routes/users.py",
        "from inputs import read",
        {"app/__init__.py": "", "app/routes/__init__.py": "", "app/inputs.py": SOURCE},
    ),
    ("my café/app.py", "from inputs import read", {"my café/inputs.py": SOURCE}),
    # The project's modules that are named like a library do not stand in for it.
    (
        "shop/app.py",
        "from shop.inputs import read",
        {"shop/__init__.py": "", "shop/inputs.py": SOURCE, "shop/flask.py": "", "shop/os.py": ""},
    ),
    (
        "app.py",
        "from inputs import read",
        {"inputs.py": SOURCE, "flask/settings.py": "", "docs/flask/demo.py": ""},
    ),
    (
        "flask/app.py",
        "from inputs import read",
        {"flask/inputs.py": SOURCE, "django/app.py": ""},
    ),
]


@pytest.mark.parametrize(("importer", "statement", "others"), LAYOUTS)
def test_imports_resolve(importer, statement, others):
    source = f"import os\n{statement}\n\n\ndef run():\n    os.system(read())\n"
    found = findings_of({importer: source, **others}, ["security"])
    assert [(one.path, one.rule) for one in found] == [(importer, "command-injection")]
