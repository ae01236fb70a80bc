"""The armoury: every rule, by id."""

from importlib import import_module

from sergeant_lsp.core.settings import CustomRule, Settings
from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

_MODULES = (
    "security.sql_injection",
    "security.command_injection",
    "security.code_injection",
    "security.xss",
    "security.ssrf",
    "security.path_traversal",
    "security.unsafe_deserialization",
    "security.injections.nosql_injection",
    "security.injections.template_injection",
    "security.injections.xxe",
    "security.injections.ldap_injection",
    "security.injections.xpath_injection",
    "security.injections.regex_injection",
    "security.requests.open_redirect",
    "security.requests.mass_assignment",
    "security.requests.prototype_pollution",
    "security.requests.trust_boundary",
    "security.leaks.error_disclosure",
    "security.leaks.sensitive_log",
    "security.crypto.weak_crypto",
    "security.crypto.weak_random",
    "security.configuration.tls_unverified",
    "security.configuration.jwt_unverified",
    "security.configuration.cors_wildcard",
    "security.configuration.insecure_cookie",
    "security.configuration.csrf_disabled",
    "security.configuration.debug_enabled",
    "security.redos.rule",
    "security.secrets.rule",
    "security.github_actions.rule",
    "security.access.authz",
    "security.access.guard_removed",
    "bugs.broken_caller.rule",
    "security.review_weakened",
    "bugs.merge_marker",
    "tests.weakened",
    "tests.untested_change",
    "docs.doc_drift",
    "errors.swallowed_error",
)

RULES: dict[str, Rule] = {
    rule.id: rule for rule in (import_module(f"{__package__}.{name}").RULE for name in _MODULES)
}


def custom_rule(custom: CustomRule) -> Rule:
    return Rule(
        id=custom.id,
        officer=custom.officer,
        severity=custom.severity,
        cwe=custom.cwe,
        title=custom.message,
        explanation="A rule from this project's settings.\n",
        example=Example("", "", ""),
        judge_flow=judge("reaches this place", custom.message, custom.severity),
    )


def find_rule(name: str, settings: Settings) -> Rule | None:
    own = (custom_rule(custom) for custom in settings.custom_rules if custom.id == name)
    return RULES.get(name) or next(own, None)
