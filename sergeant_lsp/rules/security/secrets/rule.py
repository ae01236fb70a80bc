"""`secret-exposure`. The pipeline calls `scan` itself, since it needs the masked text too."""

from sergeant_lsp.languages.registry import spell
from sergeant_lsp.rules.rule import Example, Rule

RULE = Rule(
    id="secret-exposure",
    officer="security",
    severity="high",
    cwe=(798,),
    title="A secret is written in a file",
    explanation="""\
Everyone who can read the repository, its history or a build made from it can use a secret that
is written there.

Providers' tokens and private keys are known by their format, and are critical. Passwords, signing
keys and API keys are known by the name or call that takes the literal, or by their place in a URL
or connection string. Placeholders, references to variables, hashes, public keys and labels are not
reported. Tests are checked only for providers' tokens; docs for those and private keys.

Read the value from the environment or a secret store. If it was ever committed, replace it too:
deleting the line leaves it in the history.
""",
    example=Example(
        path="settings.py",
        bad='DATABASE_PASSWORD = "plum-Tractor-91"\n',
        good='import os\n\nDATABASE_PASSWORD = os.environ["DATABASE_PASSWORD"]\n',
    ),
    in_tests=True,
    fix=lambda site: spell("secret-from-environment", site),
)
