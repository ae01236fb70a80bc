"""No secret and no private file is sent, put in a packet, reported or cached."""

import json
import random
import string

import pytest
from changed_shop import CHANGED_CART, SHOP, changed, claim, from_model, git, review_of, reviewed


def noise(length, seed):
    return "".join(random.Random(seed).choices(string.ascii_letters + string.digits, k=length))


TOKEN, PASSWORD = f"ghp_{noise(36, 1)}", "plum-Tractor-91"
KEY_LINES = [noise(64, seed) for seed in range(10, 22)]
PRIVATE = "a private remark"


def key_of(lines):
    body = "\n".join(lines)
    return f'PEM = """-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"""\n'


@pytest.fixture
def server(models):
    return models("plain", ["first"])


@pytest.fixture
def disclosed(sergeant, server, sergeant_home):
    """All that a packet and a model review send, print and store."""

    def run(*scope, **settings):
        packet = sergeant("packet", *scope)
        report = sergeant("pr-review", "--format=json", *scope, env=server.env(**settings))
        assert json.loads(packet.stdout)["bundles"], packet.stderr
        assert json.loads(report.stdout)["semantic"]["status"] == "ran"
        stored = (
            it.read_bytes().decode("latin-1") for it in sergeant_home.rglob("*") if it.is_file()
        )
        return "\n".join(
            (packet.stdout, report.stdout, *stored, *(it.prompt for it in server.asked))
        )

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f'a = 1\nb = "{TOKEN}"\n', "a = 1\n"),
        (f'a = 1\npassword = "{PASSWORD}"\n', f'a = 2\npassword = "{PASSWORD}"\n'),
        ("a = 1\n", f'a = 1\r\nb = "{TOKEN}"\r\n'.encode("utf-16")),
        (f'password = "{PASSWORD}"\n', None),
        (f'password = "{PASSWORD}"\n', f'word = "{PASSWORD}"\n'),
        ('db_password = (\n    "sunflower"\n)\n', 'flower = (\n    "sunflower"\n)\n'),
        (key_of(KEY_LINES), key_of(KEY_LINES[:6] + KEY_LINES[7:])),
    ],
    ids=["deleted", "context", "added", "deleted file", "renamed", "name gone", "within a key"],
)
def test_secrets_are_masked_on_every_kind_of_line(project, disclosed, before, after):
    changed(project, {"conf.py": before}, {"conf.py": after})
    seen = disclosed()
    assert "*" * 9 in seen
    assert [it for it in (TOKEN, PASSWORD, "sunflower", *KEY_LINES) if it in seen] == []


def test_a_patch_without_its_files_is_masked_in_title_heading_and_lines(
    project, sergeant, server, tmp_path
):
    code = (
        f'def log_in(user, padding_to_reach_the_cut_of_a_heading=0, t="{TOKEN}"):\n'
        + "    a()\n" * 9
    )
    before = {"key.py": key_of(KEY_LINES), "login.py": code}
    root = changed(project, before, {"key.py": key_of(KEY_LINES[:6] + KEY_LINES[7:])})
    project({"login.py": f"{code}    b()\n"})
    git(root, "commit", "--all", "--message", f"Use {TOKEN}")
    (patch := tmp_path / "work.patch").write_text(git(root, "format-patch", "-1", "--stdout"))
    (empty := tmp_path / "empty").mkdir()
    sergeant("pr-review", "--diff", patch, cwd=empty, env=server.env())
    seen = sergeant("packet", "--diff", patch, cwd=empty).stdout + server.asked[0].prompt
    assert seen.count("Use ****") == 2
    assert [it for it in (TOKEN[:12], *KEY_LINES) if it in seen] == []


@pytest.mark.parametrize("home", ["settings.py", ".env"])
def test_a_secret_that_another_file_gives_away_is_masked(project, disclosed, server, home):
    changed(project, {".gitignore": ".env\n"}, {"db.py": f'connect("shop", "{PASSWORD}")\n'})
    project({home: f'DB_PASSWORD="{PASSWORD}"\n'})
    git(project({}), "add", "--all", "--", ":!db.py")
    git(project({}), "commit", "--allow-empty", "--message", "Settings")
    disclosed()
    assert 'connect("shop", "***************")' in server.asked[0].prompt


def test_context_conventions_lookups_and_instructions_are_masked(project, sergeant, server):
    tax = SHOP["shop/tax.py"].replace("    return", f'    log_in("{TOKEN}")\n    return')
    settings = (
        f'[[notes]]\ntext = "Note {TOKEN}"\n'
        f'[missions.own]\nscope = "changes"\ninstruction = "Order {TOKEN}"\n'
    )
    changed(project, {"shop/tax.py": tax, "AGENTS.md": f"Use {TOKEN}", "sergeant.toml": settings})
    server.script(review_of(lookups=[{"kind": "definition", "name": "rounded"}]), review_of())
    reviewed(sergeant, server, command=("mission", "own"))
    prompt, mask = server.asked[-1].prompt, "*" * len(TOKEN)
    assert prompt.count(f'log_in("{mask}")') == 2
    assert all(f"{word} {mask}" in prompt for word in ("Note", "Order", "Use"))
    assert TOKEN not in prompt


def test_private_files_are_never_sent_even_if_tracked_or_named(
    project, disclosed, server, tmp_path
):
    private = [".env", "deploy/.env.production", "local/notes.py", "server.pem"]
    before = dict.fromkeys(private, "A=1\n") | {".gitignore": "local/\nCLAUDE.md\n"}
    after = dict.fromkeys([*private, "CLAUDE.md"], f"A='{PRIVATE}'\n")
    after["local/notes.py"] = f"def rounded(a):\n    return '{PRIVATE}'\n"
    root = changed(project, before, after | {"shop/cart.py": CHANGED_CART})
    (outside := tmp_path / "outside.py").write_text(f"A='{PRIVATE}'\n")
    for link in ("link.py", "AGENTS.md"):
        (root / link).symlink_to(outside)
    server.script(review_of(lookups=[{"kind": "definition", "name": "rounded"}]), review_of())
    for scope in ((), ("--files", ",".join([*private, "link.py", "shop/cart.py"]))):
        seen = disclosed(*scope)
        assert PRIVATE not in "".join(request.prompt for request in server.asked)
        assert f"'{PRIVATE}'" not in seen
        assert "Never sent, for privacy" in seen
        assert '"reason": "environment file"' in seen


def test_renaming_an_environment_file_does_not_send_it(project, disclosed):
    values = f"REMARK={PRIVATE}\nCOLOUR=blue\n"
    after = {".env": None, "notes.txt": f"{values}A=1\n", "shop/cart.py": CHANGED_CART}
    changed(project, {".env": values}, after)
    assert PRIVATE not in disclosed()


def test_quotes_are_grounded_against_the_masked_text(project, sergeant, server):
    line = 'session = connect(retries=0, password="{}")'
    changed(project, after={"db.py": line.format(PASSWORD)})
    masked = claim(file="db.py", quote=line.format("****"), suggestion=line.format("*" * 15) + " ")
    server.script(review_of(masked, claim(file="db.py", quote=line.format(PASSWORD))))
    report = reviewed(sergeant, server, drafts="true")
    (found,) = from_model(report)
    assert (found["quote"], "draft" in found) == (line.format("*" * 15), False)
    assert len(report["semantic"]["rejected"]) == 1


def test_drafts_are_off_until_enabled(project, sergeant, server):
    changed(project)
    server.script(review_of(claim(suggestion="amount = sum(prices)")))
    assert "draft" not in from_model(reviewed(sergeant, server))[0]
    assert (
        from_model(reviewed(sergeant, server, drafts="true"))[0]["draft"] == "amount = sum(prices)"
    )


def test_what_a_model_echoes_is_neither_reported_nor_cached(project, disclosed, server):
    key = noise(30, 5)
    after = {"shop/cart.py": f'{CHANGED_CART}password = "{PASSWORD}"\nother = "{key}"\n'}
    changed(project, after=after)
    words = f"{TOKEN} {PASSWORD} {key}"
    echo = claim(title=words, body=words, suggestion=f"amount = '{words}'")
    server.script(review_of(echo, claim(title=words, file=words), summary=words))
    seen = disclosed(api_key=key, drafts="true")
    assert key not in server.asked[0].prompt
    assert [it for it in (TOKEN, PASSWORD) if it in seen] == []
