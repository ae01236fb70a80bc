"""Whether a literal in a secret's place is one, or a placeholder, reference, hash or label."""

from sergeant_lsp.rules.security.secrets.names import Name, words_of
from sergeant_lsp.rules.security.secrets.secret import (
    CREDENTIAL,
    CRYPTOGRAPHIC_KEY,
    PASSWORD,
    Secret,
    compiled,
)
from sergeant_lsp.rules.security.secrets.source import Source

_REFERENCE = rb"""
    \$\{ | \$\( | \{\{ | \{% | <% | <\? | \#\{ | %\( | %\{ | \{[\w.\[\]'"]*\} | <[\w .|/-]+>
  | ^\$(?:[A-Z_][A-Z0-9_]*|[a-z_.:]+|[a-z]+[A-Z][A-Za-z]*|\d)(?![\w@!\#$]) | \$[A-Z_]{5,}$
  | (?:^|\W)%(?:\[\d\]|\d\$)?[sdvqr](?![A-Za-z0-9]) | ^%\w+%$ | ^@[\w.]+@$ | ^__\w+__$ | ^\[.*\]$
  | ^[:@\#.&*!-]+[a-zA-Z_-]+$ | ^[\w.]+[(\[].*[)\]][,;]?$ | ^--?[a-z] | ^<[a-z]+$
  | ^["'`][ ]?[+.] | ^(?i:env|vault|file|ssm|arn|secret|ref|classpath|urn|kms):
  | ^(?:process\.env|os\.environ)
"""
# Generated keys hold `$(` or `%s` by chance, so in them a reference has to be unmistakable.
_WHOLE_REFERENCE = rb"\$\{[A-Za-z_][\w.]{2,}[:}] | \{\{[ .$a-z] | \{[a-z_.]{4,}\} | ^[A-Z]{3}[(\[]"
_GENERATED_LENGTH = 20
_OTHER_DATA = rb"""
    :// | ^(?:~|\.{0,2})(?:/[a-z_.][a-z0-9_.-]{0,30})+/?$ | ^(?:[A-Z]:\\|/Users/|~/|\.\.?/)
  | \.(?:pem|key|crt|json|txt|ya?ml|html?|jsp|[jt]sx?|py|php|png|svg|p12|jks|env|gpg|xml|md)$
  | ^[\^~<>=v]*\d+\.[\dx]+(?:\.[\dx]+)?(?:[-+ ][\w.|^ -]+)?$ | ^\d+/\d*[smhd]\b
  | ^\^.{0,6}[\[\\] | \(\?[:=!] | \\[wdsS][+*] | \[[aA]-[zZ] | a-zA-Z | \\u[0-9a-fA-F]{4}
  | ^[a-z]+(?:/[a-z0-9_.-]{1,20}){2,}$ | ^[a-z]+\|[a-z|:\d]+$ | \\(?:033|x1[bB]|e)\[
  | ^\d{1,3}(?:;\d{1,3})+$
  | ^\#[0-9a-fA-F]{3,8}$ | ^0x[0-9a-fA-F]{40}$ | ^-----BEGIN | ^ssh-(?:rsa|ed) | ^\{\s*\\?"
  | ^(?:pk_|pk\.|phc_|pub_|sb_publishable_|AIza|MII[BC]IjAN|MIGfMA0)
"""
_HASH = rb"""
    ^\$(?:2[abxy]?|argon2\w*|[156y]|apr1|scrypt|pbkdf2[\w-]*|P|S)\$ | ^\{(?!noop)[\w-]+\}
  | ^(?i:pbkdf2\w*|argon2|bcrypt\w*|scrypt|sha-?\d+|md5|scram-sha-\d+)[$:-] | ^\$(?:shiro|ANSIBLE)
"""
_DIGEST = rb"(?i)[0-9a-f]{32} | [0-9a-f]{40} | [0-9a-f]{64} | [0-9a-f]{128}"
_VARIABLE_NAME = rb"(?!SUPER|TOP_|VERY)[A-Z][A-Z0-9]*(?:_[A-Z][A-Z0-9]*)+"
_KEYWORD = rb"""(?i)
    true|false|yes|off|none|null|nil|undefined|unset|empty|blank|unknown|required|optional|enabled?
  | disabled?|always|never|auto|string|str|text|number|object|function|boolean|bool|bytes|varchar
  | hidden|write|read|include|inherit|omit|prompt|ask|random|generated?|plain|bcrypt|md5|sha\d+
  | utf-?8|base64|[her]s(?:256|384|512)|aes-?\d*|value|error|invalid|ignored?|unused|default|n/a|tbd
  | compat|files|ldap|oidc|openid|oauth2?|saml|sso|external
"""
_PLACEHOLDER = rb"""(?i)
    (?<![a-z])(?:your|insert|replace|enter|put|fill)(?:[\W_]|api|pass|secret|key|token|me|this|db)
  | [\W_]here\W?$ | goes[\W_]?here | placeholder | redacted | ^(?:todo|fixme)\b
  | ^\W*(?:please[\W_]?)?(?:change|set)[\W_]?(?:me|it|this)(?:[\W_]?(?:please|now|123))?\W*$
  | ^(?:change|set)[\W_]?(?:me|it|this)[\W_]or[\W_]
  | ^not[\W_]?(?:set|used|needed|required) | x{4} | \*{4} | \.{3} | ^(.)\1*$ | ^[\W_]+$
"""
_MADE_UP = rb"""(?i)
    example | dummy | (?<![a-z])(?:test|fake|sample|mock|foo(?:bar)?(?![a-z])) | ^ba[rz]$
  | not[\W_]?(?:a[\W_]?)?real | ^[rs]k_test_
"""
_ASKS_FOR_CHANGE = rb"(?i)change[\W_]?(?:me|it|this|in)"
_WORDS = rb"[A-Za-z\x80-\xff][A-Za-z\x80-\xff_./:,' -]*[!?*]*"
_SENTENCE = rb"(?<![^ ])(?:[A-Za-z\x80-\xff'-]{3,30}[,:!?]?|[a-z]{2})(?![^ ]) | [\x80-\xff]{4}"
_ISSUED = rb"(?=.*\d\d)[\w+/=.:!@-]+ | [A-Za-z0-9]+"
_GRAMMAR = frozenset(
    b"the to be of for must should not or and please cannot was has with in from required invalid"
    b" missing used if when at too".split()
)
_SECRET_WORD = rb"pass(?:word|wd|phrase)|pwd|secret|token|key|credential|(?<![a-z])pass(?![a-z])"
_BOAST = rb"super|top|very|ultra|strong|secure|^(?:my|our|dev|this|some)|admin|root|hard|random"
_ACCOUNT = rb"""(?:user(?:_?name)?|login|uid)["'\]]{0,2}[ ]{0,8}(?:[:=]{1,3}|\.equals\()[ ]{0,8}
    (?:["']|(?<=[ =])(?=[a-z]+[\r\n]))(?!user|login|email|name|string|text)[\w.@-]{2,40}["'\r\n]"""

_CWE = {"password": PASSWORD, "signing key": CRYPTOGRAPHIC_KEY, "credential": CREDENTIAL}
_RANDOM, _LIKELY, _PLAUSIBLE, _MASKED = 90, 85, 80, 0


def judged(
    source: Source,
    span: tuple[int, int],
    name: Name,
    problem: str,
    *,
    used: bool = False,
    local: bool = False,
) -> Secret | None:
    """The secret at the span, if it is one.

    `used` says that the code evidently uses it as a secret, so that it cannot be a label; `local`,
    that it opens only a service on the developer's own machine.
    """
    value = source.data[slice(*span)]
    if len(value) < 3 or value != value.strip() or _is_something_else(value):
        return None
    if compiled(_VARIABLE_NAME).fullmatch(value) and not used:
        return None
    if not used and _names_a_setting(name, value):
        return None
    signs = used and name.kind == "signing key"
    if compiled(_PLACEHOLDER).search(value) and not signs:
        return Secret(*span) if is_random(value) else None
    confidence = _confidence(source, span[0], name, value, used)
    if confidence is None:
        return None
    is_simple = confidence == _PLAUSIBLE or len(value) < 8 or value.endswith((b"123", b"1234"))
    if (
        source.is_illustration
        or source.in_documentation(span[0])
        or name.made_up
        or (compiled(_MADE_UP).search(value) and not signs)
        or (compiled(_ASKS_FOR_CHANGE).search(value) and name.kind != "signing key")
        or (confidence < _RANDOM and source.is_throwaway(span[0]))
        or (is_simple and (local or source.expects_examples(span[0])))
    ):
        confidence = _MASKED
    cwe = (
        CREDENTIAL
        if name.words[-1:] == (b"secret",) and name.kind == "password"
        else _CWE[name.kind]
    )
    return Secret(*span, problem, confidence, cwe)


def _names_a_setting(name: Name, value: bytes) -> bool:
    """`KEY_DEVICE_PASSWORD = "devicePassword"`: the value spells the end of its own name."""
    spelled = b"".join(name.words).lower()
    letters = compiled(rb"[._-]").sub(b"", value).lower()
    return len(words_of(value)) > 1 and spelled != letters and spelled.endswith(letters)


def _is_something_else(value: bytes) -> bool:
    is_generated = len(value) >= _GENERATED_LENGTH and is_random(value)
    return bool(
        compiled(_KEYWORD).fullmatch(value)
        or compiled(_WHOLE_REFERENCE if is_generated else _REFERENCE).search(value)
        or compiled(_OTHER_DATA).search(value)
        or compiled(_HASH).search(value)
    )


def is_random(value: bytes) -> bool:
    """Whether it changes between letters, digits and cases more often than words do."""
    runs = compiled(rb"[A-Z]?[a-z]+|[A-Z]+|[0-9]+").findall(value)
    longest_mean = 3.6 if len(value) >= 12 else 2.1
    return len(value) >= 10 and len(runs) >= 5 and sum(map(len, runs)) < longest_mean * len(runs)


def _confidence(source: Source, start: int, name: Name, value: bytes, used: bool) -> int | None:
    is_digest = compiled(_DIGEST).fullmatch(value)
    if is_digest and name.kind == "password" and name.words[-1] != b"secret":
        return _MASKED
    is_sentence = b" " in value and compiled(_SENTENCE).search(value)
    if not is_sentence and value.isascii() and (is_digest or is_random(value)):
        return _RANDOM
    is_words = is_sentence or compiled(_WORDS).fullmatch(value)
    if name.kind == "credential":
        return _credential_confidence(name, value, bool(is_words))
    if source.is_translation and not used:
        return None
    if is_words:
        if used or _words_are_secret(source, start, name, value):
            return _PLAUSIBLE
        could_be_real = value.isalpha() and not compiled(_SECRET_WORD).search(value.lower())
        return _MASKED if could_be_real and not name.describes else None
    if value.isdigit():
        return _PLAUSIBLE if len(value) >= 4 and not name.describes else None
    return None if name.describes and not compiled(rb"\d").search(value) else _LIKELY


def _credential_confidence(name: Name, value: bytes, is_words: bool) -> int | None:
    """Lexers, caches and tables have tokens and keys too, so the value has to look issued."""
    if name.describes or len(value) < 10:
        return None
    if name.words in ((b"token",), (b"auth",)):
        return _MASKED if value.isalnum() and not is_words else None
    if is_words:
        is_boast = compiled(rb"(?:super|top|very|my).?secret").search(value.lower())
        return _PLAUSIBLE if is_boast else None
    return _LIKELY if compiled(_ISSUED).fullmatch(value) else None


def _words_are_secret(source: Source, start: int, name: Name, value: bytes) -> bool:
    """Plain words are far more often a label, a field's name or a path than a password."""
    if name.describes or not value.isascii() or compiled(rb"[./:]").search(value):
        return False
    words, lowered = words_of(value), value.lower()
    signs = name.kind == "signing key"
    if b" " in value:
        is_phrase = signs or name.words[-1] in (b"secret", b"passphrase") or len(words) > 3
        is_advice = not _GRAMMAR.isdisjoint(words) or (b"password" in words and not signs)
        return is_phrase and value.islower() and len(words) <= 8 and not is_advice
    if lowered == b"secret":
        return name.words != (b"secret",)
    if lowered != b"password" and compiled(_SECRET_WORD).search(lowered):
        is_boast = compiled(_BOAST).search(lowered) and words != name.words
        return bool(is_boast) or (signs and words[-len(name.words) :] != name.words)
    is_one_word = value.isalpha() and value.islower() and len(value) > 3 and value != b"password"
    is_phrase = len(words) > 2 and (len(name.words) > 1 or len(value) >= _GENERATED_LENGTH)
    if signs or is_phrase or (is_one_word and name.words != (b"pass",)):
        return True
    return bool(compiled(_ACCOUNT).search(source.around(start)))
