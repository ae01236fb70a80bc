from sergeant_lsp.analysis.observed import Invocation, Observed
from sergeant_lsp.ir import nodes as ir
from sergeant_lsp.ir.module import TOP_LEVEL
from sergeant_lsp.ir.walk import last_name
from sergeant_lsp.rules.rule import Example, Hit, Rule
from sergeant_lsp.rules.security.configuration.switches import (
    flipping,
    is_for_development,
    spring_properties,
)
from sergeant_lsp.rules.security.context.misuses import placed
from sergeant_lsp.rules.surroundings import conditions, scope_terms, statement_of
from sergeant_lsp.rules.words import terms_in, terms_of, vocabulary

_CONFIGURATION = vocabulary("config configuration conf setting prod production")
_APPLICATION = vocabulary("app application config setting flask socketio bottle sanic")
_WEB_SETTINGS = vocabulary("SECRET_KEY ALLOWED_HOSTS INSTALLED_APPS")


def _is_an_applications(seen: Observed, call: Invocation) -> bool:
    """Any script may have a `DEBUG` of its own, which turns on no framework's debugger."""
    match statement_of(seen, call.node):
        case ir.Assign(target=ir.Name(id="DEBUG")):
            outline = seen.program.outline(seen.path)
            names = {name.rpartition(".")[2] for name in outline.assignments} if outline else set()
            place = terms_of(seen.path) | scope_terms(seen, call.node)
            return seen.unit == TOP_LEVEL and bool(place & _CONFIGURATION or names & _WEB_SETTINGS)
        case ir.Assign(target=ir.Attribute(target=holder) | ir.Index(target=holder)):
            return bool(terms_of(last_name(holder)) & _APPLICATION)
        case ir.Call(callee=callee):
            return "config" in terms_in(callee)
    return False


def _judge(seen: Observed, call: Invocation, hit: Hit) -> Hit | None:
    if call.label == "DEBUG" and not _is_an_applications(seen, call):
        return None
    runner = terms_of(call.name) | terms_of(last_name(call.receiver_node))
    if call.label == "run" and not runner & _APPLICATION:
        return None
    # Under any test but that of a script's entry point, somebody has asked for it.
    is_asked_for = any("main" not in terms_in(test) for test in conditions(seen, call.node))
    return None if is_asked_for or is_for_development(seen, call.node) else placed(hit, call.node)


_SETTING = """\
from flask import Flask

app = Flask(__name__)
"""

RULE = Rule(
    id="debug-enabled",
    officer="security",
    severity="medium",
    cwe=(489, 215),
    title="A framework's debug mode is always on",
    explanation="""\
Debug pages show source, settings and variables to whoever causes an error, and some let them run
code.

The rule reports debug mode that a literal turns on. It passes over a value from the environment,
code under a condition, and files, classes and profiles that are named for development or tests.

Leave it off, and let an environment variable turn it on.
""",
    example=Example(
        path="app.py",
        bad=_SETTING + 'app.run(host="0.0.0.0", debug=True)\n',
        good=_SETTING + 'app.run(host="0.0.0.0")\n',
    ),
    judge_misuse=_judge,
    check_text=spring_properties(
        (
            r"server\.error\.includestacktrace",
            "always",
            "medium",
            "Every error page shows its stack trace to the client. Set this to `never`.",
        ),
        (
            r"spring\.h2\.console\.settings\.weballowothers",
            "true",
            "medium",
            "The H2 console, which can run code, answers other machines. Turn this off.",
        ),
        (
            r"management\.endpoints\.web\.exposure\.include",
            "*",
            "low",
            "Every Actuator endpoint is served, the environment's too. List those that you need.",
        ),
    ),
    fix=flipping("Turn debug mode off", "debug|use_debugger|others", only="true"),
)
