"""The armoury: every rule, by id. A rule's module is imported when it is first needed."""

from collections.abc import Collection, Iterator, Mapping
from importlib import import_module

from sergeant_lsp.core.findings import Finding, Officer
from sergeant_lsp.core.settings import CustomRule, Settings
from sergeant_lsp.rules.rule import Example, Rule
from sergeant_lsp.rules.security.flow_judging import judge

# A module or package is named after its rule, unless the id follows it.
_MODULES: dict[Officer, str] = {
    "security": """
        sql_injection command_injection code_injection xss ssrf path_traversal
        unsafe_deserialization injections.nosql_injection injections.template_injection
        injections.xxe injections.ldap_injection injections.xpath_injection
        injections.regex_injection requests.open_redirect requests.mass_assignment
        requests.prototype_pollution requests.trust_boundary leaks.error_disclosure
        leaks.sensitive_log crypto.weak_crypto crypto.weak_random configuration.tls_unverified
        configuration.jwt_unverified configuration.cors_wildcard configuration.insecure_cookie
        configuration.csrf_disabled configuration.debug_enabled redos.rule=redos
        secrets.rule=secret-exposure github_actions.rule=github-actions-security access.authz
        access.guard_removed review_weakened
    """,
    "bugs": """
        npe.rule=npe race.rule=race missing_await resource_leak.rule=resource-leak mutable_default
        loop_closure modified_while_iterating constant_condition duplicate_branch
        broken_caller.rule=broken-caller merge_marker
    """,
    "errors": "swallowed_error unchecked_error return_in_finally broad_catch lost_cause",
    "performance": "n_plus_1 blocking_in_async missing_timeout quadratic_loop",
    "tests": """
        asserts_nothing=test-asserts-nothing weakened=test-weakened focused=focused-test
        untested_change
    """,
    "architecture": "layer_violation import_cycle",
    "docs": "doc_drift",
    "quality": """
        long_function deep_nesting complex_condition duplication magic_number dead_code naming
        missing_types missing_docstring global_state hardcoded_config debug_leftover
    """,
    "polish": "simplify",
}


class _Armoury(Mapping[str, Rule]):
    def __init__(self) -> None:
        self.officers: dict[str, Officer] = {}
        self._modules: dict[str, str] = {}
        for officer, entries in _MODULES.items():
            for module, _, name in (entry.partition("=") for entry in entries.split()):
                name = name or module.rpartition(".")[2].replace("_", "-")
                self.officers[name] = officer
                self._modules[name] = f"{__package__}.{officer}.{module}"
        self.loaded: dict[str, Rule] = {}

    def __getitem__(self, name: str) -> Rule:
        if name not in self.loaded:
            self.loaded[name] = import_module(self._modules[name]).RULE
        return self.loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self._modules

    def __iter__(self) -> Iterator[str]:
        return iter(self._modules)

    def __len__(self) -> int:
        return len(self._modules)


RULES = _Armoury()


def rules_of(officers: Collection[Officer]) -> list[Rule]:
    return [RULES[name] for name, officer in RULES.officers.items() if officer in officers]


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


def is_textual(finding: Finding) -> bool:
    """Whether its signature says all there is to say: another secret is another flaw."""
    rule = RULES.get(finding.rule)
    return finding.rule == "secret-exposure" or bool(rule and rule.check_text)
