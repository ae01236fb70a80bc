"""`github-actions-security`. YAML is imported only when a workflow is met."""

import re

from sergeant_lsp.core.findings import Fix
from sergeant_lsp.core.text import Text
from sergeant_lsp.languages.fixing import FixSite
from sergeant_lsp.rules.rule import Example, Hit, Rule

_WORKFLOW = re.compile(r"(?:^|/)(?:\.github/workflows/[^/]+|action)\.ya?ml$")


def _check(path: str, text: Text) -> list[Hit]:
    if not path.endswith((".yml", ".yaml")) or not _WORKFLOW.search(path):
        return []
    from sergeant_lsp.rules.security.github_actions import checkout, injection, trust, workflow

    parsed = workflow.read(text)
    hits = (
        *injection.injections(parsed),
        *checkout.untrusted_checkouts(parsed),
        *trust.needless_permissions(parsed),
        *trust.unpinned_actions(parsed),
    )
    # Aliases lead to one place more than once.
    return sorted(set(hits), key=lambda hit: (hit.start, hit.message))


def _fix(site: FixSite) -> Fix | None:
    from sergeant_lsp.rules.security.github_actions.fix import move_into_env

    return move_into_env(site)


_GREETING = """\
on: issues
jobs:
  greet:
    runs-on: ubuntu-latest
    steps:
"""

RULE = Rule(
    id="github-actions-security",
    officer="security",
    severity="medium",
    cwe=(94, 78, 829, 250),
    title="A workflow trusts an outsider",
    explanation="""\
A workflow holds the repository's token and secrets, and anyone can start one by opening an issue
or a pull request.

- **An outsider's text in a script** (high). GitHub pastes the value of `${{ }}` into `run` and
  `actions/github-script` before they run, so a title, comment, branch name or commit message
  becomes code. Pass it through `env` and read `"$NAME"` or `process.env.NAME`. Inputs are taken as
  trusted, since whoever starts or calls the workflow sets them.
- **A contributor's code under `pull_request_target`, `workflow_run` or `issue_comment`** (high
  when the job runs it, low after a maintainer's approval, else medium). Build and test it under
  `pull_request`, where a fork gets no secrets.
- **Needless write permissions** (medium): `write-all`, or a scope that no step can use.
- **A third party's action at a tag or branch** (low). Pin it to a full commit SHA.
""",
    example=Example(
        path=".github/workflows/greet.yml",
        bad=_GREETING + '      - run: echo "${{ github.event.issue.title }}"\n',
        good=_GREETING
        + """\
      - env:
          ISSUE_TITLE: ${{ github.event.issue.title }}
        run: echo "${ISSUE_TITLE}"
""",
    ),
    check_text=_check,
    fix=_fix,
)
