"""Token-shaped strings are assembled here, so that the repository holds none."""

import ast
import base64
import random
import string
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sergeant_lsp.core.text import Text
from sergeant_lsp.rules.security.secrets.scan import scan


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


def scanned(path, source):
    result = scan(path, Text.of(source))
    return result.hits, str(result.masked)


TOKENS = {
    "AWS": ("AKIA", noise(16, string.ascii_uppercase + "234567")),
    "GitHub": ("ghp_", noise(36)),
    "GitLab": ("glpat-", noise(20)),
    "Google": ("AIza", noise(35)),
    "Slack": ("xoxb-", "2093817465-8812039471-" + noise(24)),
    "Stripe": ("sk_live_", noise(24)),
    "SendGrid": ("SG.", noise(22) + "." + noise(43)),
    "Anthropic": ("sk-ant-", "api03-" + noise(95)),
    "OpenAI": ("sk-proj-", noise(120)),
    "npm": ("npm_", noise(36)),
    "Hugging Face": ("hf_", noise(34, string.ascii_letters)),
}
GITHUB = "".join(TOKENS["GitHub"])
KEY_LINES = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(149)).decode(), 64)
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
PEM = [BEGIN, *KEY_LINES, END]


@pytest.mark.parametrize("path", ["app.py", "tests/test_app.py", "README.md"])
@pytest.mark.parametrize("provider", TOKENS)
def test_a_providers_token_is_one_critical_finding_anywhere(provider, path):
    token = "".join(TOKENS[provider])
    (hit,), masked = scanned(path, f'api_key = "{token}"\n')
    assert (hit.start, hit.end, hit.severity) == (11, 11 + len(token), "critical")
    assert provider in hit.message
    assert masked == f'api_key = "{"*" * len(token)}"\n'


@pytest.mark.parametrize(
    "source",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + noise(12),
        "blob" + GITHUB,
        "pk_live_" + noise(24),
        "sk-" + "ant-this-is-the-name-of-a-style-sheet-class-and-no-key",
        f'{{apiKey: "{"".join(TOKENS["Google"])}", authDomain: "shop.firebaseapp.com"}}',
        f'if (text.startsWith("{BEGIN}")) {{ stripHeaderAndFooterOfKey("{END}") }}',
        f"{BEGIN}\n...\n{END}",
        "\n".join(PEM).replace("PRIVATE", "PUBLIC"),
    ],
    ids=lambda source: str(len(source)),
)
def test_look_alikes_of_tokens_and_keys_are_not_reported(source):
    assert scanned("app.js", source)[0] == ()


@pytest.mark.parametrize(
    "source",
    [
        'KEY = """' + "\n".join(PEM) + '"""\nuse(KEY)\n',
        'KEY = """' + "\r\n".join(PEM) + '"""\r\nuse(KEY)\r\n',
        'KEY = "' + "\\n".join(PEM) + '"\nuse(KEY)\n',
        'KEY = ("' + '\\n" +\n  "'.join(PEM) + '")\nuse(KEY)\n',
        'KEY = [b"' + '",\n  b"'.join(PEM) + '"]\nuse(KEY)\n',
    ],
    ids=["lines", "crlf", "escaped", "joined", "listed"],
)
def test_a_private_key_is_masked_and_its_code_still_parses(source):
    (hit,), masked = scanned("keys.py", source)
    assert (hit.severity, hit.cwe) == ("critical", (798, 321))
    for line in KEY_LINES:
        source = source.replace(line, "*" * len(line))
    assert masked == source
    ast.parse(masked)


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("tests/server.key", "\n".join(PEM)),
        ("tests/test_db.py", f'password = "{KEY_LINES[0]}"'),
        ("app.py", f'password = "test-{KEY_LINES[0]}"'),
        ("README.md", f"DB_PASSWORD={KEY_LINES[0]}"),
    ],
    ids=["fixture", "test", "test value", "manual"],
)
def test_what_could_be_real_is_masked_though_not_reported(path, source):
    hits, masked = scanned(path, source)
    assert hits == ()
    assert KEY_LINES[0][:8] not in masked


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        (string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)", 50),
        (string.ascii_letters + string.digits + "+/", 40),
        (string.ascii_letters + string.digits + "-_", 43),
        (string.hexdigits[:16], 32),
    ],
    ids=["django", "base64", "url-safe", "hex"],
)
def test_generated_keys_are_not_mistaken_for_templates_or_paths(alphabet, length):
    generator = random.Random(0)
    for _ in range(500):
        hits, masked = scanned(
            "a.py", f"SECRET_KEY = '{''.join(generator.choices(alphabet, k=length))}'"
        )
        assert (len(hits), masked) == (1, f"SECRET_KEY = '{'*' * length}'")


def test_repeats_are_masked_and_urls_keep_their_hosts():
    source = 'log("é Heron55gate")\nurl = "amqp://shop:Heron55gate@mq.shop.io"  # Heron55gate\n'
    (hit,), masked = scanned("app.py", source)
    assert masked == source.replace("Heron55gate", "*" * 11)
    assert source.encode()[hit.start : hit.end] == b"Heron55gate"


def test_a_password_that_is_also_a_name_leaves_the_code_alone():
    source = "const mysql = require('mysql');\nmysql.connect({password: '%s'}); log('is %s');\n"
    assert scanned("db.js", source % ("mysql", "mysql"))[1] == source % ("*****", "*****")


def test_a_hit_tells_values_apart_without_holding_them():
    (first,), (second,) = (scanned("a.py", f'db_password = "{noise(n)}"')[0] for n in (14, 15))
    assert first.message == second.message
    assert "`db_password`" in first.message
    assert first.identity != second.identity
    assert int(first.identity, 16) < 2**12


def test_a_name_that_holds_a_token_is_not_repeated():
    hits, _ = scanned("a.py", f'{GITHUB}_password = "Heron55gate"')
    assert len(hits) == 2
    assert all(GITHUB not in hit.message for hit in hits)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", ""])
@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("app.properties", "db.password = %s"),
        ("Dockerfile", "ENV DB_PASSWORD %s"),
        ("app.yml", "\tpassword: %s  "),
        ("app.json", '{"🔑": 1, "password": "%s"}'),
    ],
)
def test_line_ends_do_not_matter(path, line, end):
    source = "a=1" + (end or "\n") + line + end
    hits, masked = scanned(path, source % "Heron55gate")
    assert len(hits) == 1
    assert masked == source % ("*" * 11)


def test_text_without_a_secret_is_returned_itself():
    text = Text.of("password = ask()\n")
    assert scan("app.py", text).masked is text


PIECES = ["password", "secret_key", " = ", ":", '"', "'", "\n", "\r\n", "é", "\\", "://", "@", " "]
PIECES += ["Heron55gate", "jwt.sign(a, ", GITHUB, BEGIN, KEY_LINES[0], "${", "}", "<", ">"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20), st.sampled_from(["a.py", ".env", "a.xml"]))
def test_masking_keeps_offsets_line_ends_and_valid_text(pieces, path):
    text = Text.of("".join(pieces))
    masked = str(scan(path, text).masked).encode()
    for old, new in zip(text.data, masked, strict=True):
        assert new == old or (new == ord("*") and old not in b"\r\n")


@pytest.mark.parametrize("parameter", ["X-Amz-Credential", "AWSAccessKeyId", "SubscriptionId"])
def test_a_keys_id_in_a_public_link_is_no_secret(parameter):
    key = "".join(TOKENS["AWS"])
    hits, _ = scanned(
        "page.html", f'<a href="https://shop.example/item?a=1&amp;{parameter}={key}">'
    )
    assert hits == ()
