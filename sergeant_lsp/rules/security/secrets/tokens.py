"""Credentials that their format gives away: providers' tokens and private keys."""

from collections.abc import Iterator

from sergeant_lsp.core.limits import SECRET_CONTEXT_BYTES
from sergeant_lsp.rules.security.secrets.secret import CRYPTOGRAPHIC_KEY, Secret, compiled
from sergeant_lsp.rules.security.secrets.source import Source

# What it is, its prefixes, and what follows them. A group, if any, is the secret part.
_FORMATS = (
    ("An AWS access key", b"AKIA ASIA", rb"[A-Z0-9]{16}"),
    ("An Azure storage key", b"AccountKey=", rb"([A-Za-z0-9+/]{86}==)"),
    ("An Azure shared access key", b"SharedAccessKey=", rb"([A-Za-z0-9+/]{43}=)"),
    ("A Google API key", b"AIza", rb"[\w-]{35}"),
    ("A Google OAuth client secret", b"GOCSPX-", rb"[\w-]{28}"),
    ("A Google access token", b"ya29.", rb"[\w.-]{50,2048}"),
    ("A DigitalOcean token", b"dop_v1_ doo_v1_ dor_v1_", rb"[a-f0-9]{64}"),
    ("A GitHub token", b"ghp_ gho_ ghu_ ghs_ ghr_", rb"[A-Za-z0-9]{36,255}"),
    ("A GitHub token", b"github_pat_", rb"\w{60,255}"),
    ("A GitLab token", b"glpat- gldt- glrt- glptt- gloas-", rb"[\w-]{20,255}(?:\.\w{2,20}){0,2}"),
    ("An Atlassian token", b"ATATT3", rb"[\w=-]{100,400}"),
    ("An npm token", b"npm_", rb"[A-Za-z0-9]{36}"),
    ("A PyPI token", b"pypi-AgE", rb"[\w-]{50,1000}"),
    ("A RubyGems key", b"rubygems_", rb"[a-f0-9]{48}"),
    ("A Docker token", b"dckr_pat_ dckr_oat_", rb"[\w-]{27,64}"),
    ("A Slack token", b"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", rb"\d[A-Za-z0-9-]{20,255}"),
    ("A Slack webhook", b"hooks.slack.com/services/", rb"T\w{6,14}/B\w{6,14}/(\w{20,40})"),
    (
        "A Discord webhook",
        b"discord.com/api/webhooks/ discordapp.com/api/webhooks/",
        rb"\d{17,20}/([\w-]{60,80})",
    ),
    ("A Stripe live key", b"sk_live_ rk_live_", rb"[A-Za-z0-9]{20,255}"),
    ("A webhook signing secret", b"whsec_", rb"[A-Za-z0-9+/]{32,100}={0,2}"),
    ("A Square token", b"sq0atp- sq0csp-", rb"[\w-]{22,50}"),
    ("A Shopify token", b"shpat_ shpca_ shppa_ shpss_", rb"[a-fA-F0-9]{32}"),
    ("A SendGrid key", b"SG.", rb"[\w-]{22}\.[\w-]{43}"),
    ("An Anthropic key", b"sk-ant-", rb"[\w-]{40,255}"),
    ("An OpenAI key", b"sk-proj- sk-svcacct- sk-admin-", rb"[\w-]{40,255}"),
    ("An OpenRouter key", b"sk-or-v1-", rb"[a-f0-9]{64}"),
    ("A model provider's key", b"sk-", rb"[A-Za-z0-9]{32,64}"),
    ("A Groq key", b"gsk_", rb"[A-Za-z0-9]{52}"),
    ("A Hugging Face token", b"hf_", rb"[A-Za-z0-9]{34,40}"),
    ("A Databricks token", b"dapi", rb"[a-f0-9]{32}(?:-\d)?"),
    ("A Vault token", b"hvs. hvb.", rb"[\w-]{24,400}"),
    ("A Grafana token", b"glsa_", rb"[A-Za-z0-9]{32}_[a-f0-9]{8}"),
    ("A Sentry token", b"sntrys_ sntryu_", rb"[\w+/=]{60,400}"),
    ("A Supabase secret key", b"sb_secret_", rb"[\w-]{30,64}"),
    ("A Linear key", b"lin_api_", rb"[A-Za-z0-9]{40}"),
    ("A Postman key", b"PMAK-", rb"[a-f0-9]{24}-[a-f0-9]{34}"),
    ("An age private key", b"AGE-SECRET-KEY-1", rb"[A-Z0-9]{58}"),
    # Masked, and not reported for their format alone: most are samples, or reach only test data.
    ("", b"sk_test_ rk_test_", rb"[A-Za-z0-9]{20,255}"),
    ("", b"eyJ", rb"[\w-]{10,1000}\.eyJ[\w-]{10,4000}\.[\w-]{20,1000}"),
)
_BY_PREFIX = {
    prefix.lower(): (name, prefix, rest)
    for name, prefixes, rest in _FORMATS
    for prefix in prefixes.split()
}
TOKEN_PREFIXES = tuple(_BY_PREFIX)

# Not the middle of a longer word or of base64, though an escape such as \n or %3D may precede it.
_TOKEN_START = rb"(?<![A-Za-z0-9+]) | (?<=\\[nrt]) | (?<=%[0-9A-F]{2}) | (?<=/bot)"
_FILLER = rb"(?i) example | placeholder | redacted | your[_-]?(?:api|key|token) | x{6} | (.)\1{9}"
_MADE_UP = rb"(?i) abcdef | 123456 | fake | dummy | test | mock"
_WORDS = rb"(?:(?:[A-Z][a-z]{2,15}|[a-z]{1,15})(?![a-z])[_-]?)+$"

_KEY_HEADER = rb"""
    -----BEGIN[ ](?:[A-Z0-9]{2,10}[ ]){0,2}PRIVATE[ ]KEY(?:[ ]BLOCK)?-----
    (?:[^\w]{0,80}n?(?:Proc-Type|DEK-Info|Version|Comment):[^\r\n\\]{0,100}){0,3}
"""
# Whatever ends a line or joins two strings, in any language.
_KEY_GAP = rb"""
    (?:\\{1,2}[rn] | &\#\w{2,3}; | \w{0,30}\.append\( | (?<=[\s"'])\+(?=\s{0,80}["'])
      | //[ ] | b(?=["']) | [\s"'`,.;\\\#*>)]){0,120}
"""
_KEY_LINE = rb"(?:[A-Za-z0-9+/=]|\\/)+"
_FULL_KEY_LINE = 16
_SHORTEST_KEY = 60


def provider_token(source: Source, start: int, end: int) -> Secret | None:
    name, prefix, rest = _BY_PREFIX[source.lowered[start:end]]
    data = source.data
    if not data.startswith(prefix, start) or not compiled(_TOKEN_START).match(data, start):
        return None
    body = compiled(rest + rb"(?![A-Za-z0-9])").match(data, end)
    if not body:
        return _split_token(data, start, end, name, rest)
    span = body.span(1) if body.lastindex else (start, body.end())
    value = body[body.lastindex or 0]
    if compiled(_WORDS).match(value) or (
        prefix in (b"AKIA", b"ASIA") and _in_signed_url(source, start)
    ):
        return None
    made_up = compiled(_FILLER).search(value) or (
        source.is_illustration and compiled(_MADE_UP).search(value)
    )
    # Firebase's web settings are public by design, and hold a key of Google's usual format.
    public = prefix == b"AIza" and compiled(rb"firebase|authdomain|current_key").search(
        source.around(start)
    )
    confidence = 0 if made_up or public or not name else 95
    return Secret(*span, f"{name} is written here", confidence, severity="critical")


def _split_token(data: bytes, start: int, end: int, name: str, rest: bytes) -> Secret | None:
    """A token that is written as literals joined together, as long lines are wrapped."""
    run = compiled(rb"""[\w-]*(?:["'][\s\\+]{0,200}["'][\w-]+){1,6}""").match(data, end)
    pieces = (
        [m.span() for m in compiled(rb"[\w-]+").finditer(data, start, run.end())] if run else []
    )
    joined = b"".join(data[slice(*piece)] for piece in pieces)[end - start :]
    if not (run and name and compiled(rest).fullmatch(joined)) or compiled(_FILLER).search(joined):
        return None
    problem = f"{name} is written here"
    return Secret(start, run.end(), problem, 95, severity="critical", pieces=tuple(pieces))


def _in_signed_url(source: Source, start: int) -> bool:
    """A presigned URL or an affiliate link shows the key's id to everyone who is given it."""
    parameters = b"x-amz-credential=", b"awsaccesskeyid=", b"subscriptionid="
    return source.lowered.endswith(parameters, 0, start)


def private_key(source: Source, start: int, end: int) -> Secret | None:
    header = compiled(_KEY_HEADER).match(source.data, start)
    if not header:
        return None
    pieces = list(_key_lines(source.data, header.end()))
    if not pieces:
        return None
    first, last = pieces[0][0], pieces[-1][1]
    is_whole = sum(stop - begin for begin, stop in pieces) >= _SHORTEST_KEY
    is_filler = len(set(source.data[first:last])) < 16
    confidence = 95 if is_whole and not is_filler and not source.is_fixture else 0
    problem = "A private key is written here"
    return Secret(start, last, problem, confidence, CRYPTOGRAPHIC_KEY, "critical", tuple(pieces))


def _key_lines(data: bytes, position: int) -> Iterator[tuple[int, int]]:
    has_body = False
    while (gap := compiled(_KEY_GAP).match(data, position)) and (
        line := compiled(_KEY_LINE).match(data, gap.end())
    ):
        position = line.end()
        # Only a key's last lines are short. Any other short word is the code that follows.
        is_last = has_body and b"-----END" in data[position : position + SECRET_CONTEXT_BYTES]
        if len(line[0]) < _FULL_KEY_LINE and not is_last:
            return
        has_body = True
        yield line.span()
