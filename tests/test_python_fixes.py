"""Python's fixes keep the meaning: each sample is run before and after, then with hostile input."""

import shutil
import sqlite3
import textwrap
from types import SimpleNamespace

import pytest
from reviewing import findings_of, reviewer_of, with_all_fixes

QUERIES = [
    """return db.execute(f"SELECT id FROM users WHERE name = '{name}'", ())""",
    """return db.execute(f"SELECT id FROM users WHERE name LIKE '%' || '{name}'")""",
    """return db.execute(f"SELECT id FROM users WHERE name = '{name}'")""",
    """return db.execute("SELECT id FROM users WHERE name = '" + name + "' ORDER BY id")""",
    """return db.execute("SELECT id FROM users WHERE name = '%s' AND id > %d" % (name, 0))""",
    """return db.execute("SELECT id FROM users WHERE name = '%(n)s'" % {"n": name})""",
    """return db.execute("SELECT id FROM users WHERE name LIKE '%%%s%%'" % name[1:])""",
    """return db.execute("SELECT id FROM users WHERE name = '{0}'".format(name))""",
    """return db.execute('SELECT id FROM users WHERE name = "{n}"'.format(n=name.lower()))""",
    """return db.execute(f"SELECT id FROM users WHERE name LIKE '{request.args['name']}%'")""",
    """return db.execute(f"SELECT id FROM users WHERE note = 'it''s {name}'")""",
    """return db.execute(f"SELECT id, '{{?}}' FROM users WHERE name = '{name}'")""",
    """return db.execute(f"SELECT 1 FROM users WHERE id>? AND name = '{name}' AND id<?", (0, 9))""",
    """return db.execute(f"SELECT 1 FROM users WHERE id>:name AND name='{name}'", {"name": 0})""",
    """return db.execute(f"SELECT id FROM {TABLE} WHERE name = '{name}' LIMIT {len(name)}")""",
    """return db.execute(" ".join(["SELECT id FROM users", f"WHERE name = '{name}'"]))""",
    """
    db.execute(f"INSERT INTO users VALUES (3, '{name}', lower('{name}!')), (4, '{name}', '')")
    return db.execute("SELECT * FROM users WHERE id > 2 AND name = 'ann'")
    """,
    """
    query = ("SELECT id FROM users "
             f"WHERE name = '{name}'")
    cursor = db.cursor()
    with db:
        return cursor.execute(query)
    """,
    '''
    query = f"""
        SELECT "id"
        FROM users -- who's there?
        WHERE name = '{name}'
    """
    return db.execute(query)
    ''',
    """
    query = "SELECT id FROM users"
    query += " WHERE name = '" + name + "'"
    return db.execute(query)
    """,
    """
    query = "SELECT id FROM users WHERE name = '%s'"
    return db.execute(query % name)
    """,
    """
    query = f"DELETE FROM users WHERE name = '{name}x'"
    db.execute(query)
    query = f"SELECT id FROM users WHERE name = '{name}'"
    return db.execute(query)
    """,
]

COMMANDS = [
    """return subprocess.getoutput(f"echo {name}")""",
    """return name if os.system(f"test -n '{name}'") == 0 else "empty" """,
    """return subprocess.check_output(f"echo {name}", shell=True, text=True)""",
    """return subprocess.check_output("echo 'a  b' --n=" + name + " end", text=True, shell=True)""",
    """return subprocess.check_output('echo "to %s" %d' % (name, 3), shell=True, text=True)""",
    """return os.popen("echo {} {}".format(len(name), name)).read()""",
    """
    command = f"echo '{name}'"
    return subprocess.run(command, shell=True, capture_output=True, text=True).stdout
    """,
]


def sample(body):
    return (
        "import os\nimport sqlite3\nimport subprocess\nfrom flask import request\n\n"
        'TABLE = "users"\n\n\ndef run(db: sqlite3.Connection):\n    name = request.args["name"]\n'
    ) + textwrap.indent(textwrap.dedent(body).strip() + "\n", "    ")


def fixed(source):
    assert findings_of({"app.py": source}, ["security"])
    result = with_all_fixes(reviewer_of({"app.py": source}))["app.py"]
    assert not findings_of({"app.py": result}, ["security"])
    return result


def run(source, name):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE users (id INTEGER, name TEXT, note TEXT)")
    db.executemany("INSERT INTO users VALUES (?, ?, ?)", [(1, "ann", "it's ann"), (2, "bob", "")])
    names = {"request": SimpleNamespace(args={"name": name})}
    exec(source.replace("from flask import request", ""), names)
    result = names["run"](db)
    result = result if isinstance(result, str) else result.fetchall()
    db.close()
    return result


@pytest.mark.parametrize("body", QUERIES)
def test_a_fixed_query_finds_the_same_rows(body):
    before = sample(body)
    after = fixed(before)
    assert run(after, "ann") == run(before, "ann") != []
    assert run(after, "x' OR '1'='1") == []


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell and `echo`")
@pytest.mark.parametrize("body", COMMANDS)
def test_a_fixed_command_prints_the_same(body):
    before = sample(body)
    after = fixed(before)
    assert run(after, "ann") == run(before, "ann")
    assert "'; echo $((1+1))" in run(after, "'; echo $((1+1))")


def test_a_fix_keeps_a_secret_without_writing_it_again():
    password = "plum-Tractor-91"
    source = sample(f"""os.system("mysql -p{password} " + name)""") + f'PASSWORD = "{password}"\n'
    reviewer = reviewer_of({"app.py": source})
    [fix] = reviewer.fixes(reviewer.outcome().findings[0])
    assert password not in repr(fix)
    assert f'["mysql", "-p{password}", name]' in fix.applied_to(source.encode()).decode()
