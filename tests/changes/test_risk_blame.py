"""Which changed file the risk ranking says a finding comes from."""

from reviewing import change_of, compared

from sergeant_lsp.review.change.risk import Activity, assess

VIEW = "from flask import request\nfrom relay import relay\n\ndef ping():\n    relay(HOST)\n"
RELAY = "from run import run\n\ndef relay(host):\n    run(host)\n"
RUN = 'import os\n\ndef run(host):\n    os.system("ping " + host)\n'
EXPOSED = VIEW.replace("HOST", 'request.args["host"]')
GUARDED = RELAY.replace("    run", "    if not host.isdigit():\n        return\n    run")


def blamed(before, after):
    findings = compared(before, after).outcome.findings
    risks = assess(change_of(before, after).files, findings, {}, Activity())
    return {it.path: why for it in risks for why in it.reasons if "finding" in why}


def test_a_changed_file_that_the_trace_only_passes_through_is_not_blamed():
    before = {"view.py": VIEW.replace("HOST", '"a"'), "relay.py": RELAY, "run.py": RUN}
    after = {"view.py": EXPOSED, "relay.py": RELAY + "\nSIZE = 1\n", "run.py": "# Runs.\n" + RUN}
    assert blamed(before, after) == {"view.py": "introduces a critical finding"}


def test_with_no_added_line_on_the_trace_only_a_lone_suspect_is_certain():
    before = {"view.py": EXPOSED, "relay.py": GUARDED, "run.py": RUN}
    after = before | {"relay.py": RELAY}
    assert blamed(before, after) == {"relay.py": "introduces a critical finding"}
    assert blamed(before, after | {"run.py": "# Runs.\n" + RUN}) == dict.fromkeys(
        ("relay.py", "run.py"), "may introduce a critical finding"
    )
