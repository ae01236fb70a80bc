import json

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401


class User:
    """Someone at a terminal in the project."""

    def __init__(self, sergeant):
        self._sergeant = sergeant

    def ask(self, *command, **options):
        done = self._sergeant(*command, "--format", "json", **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def sees(self, *command):
        """The findings' places, and how many were dismissed."""
        report = self.ask(*command or ["review"])
        places = [(it["path"], it["line"]) for it in report["findings"]]
        return sorted(places), report["hidden"]["dismissed"]

    def dismisses(self, path, line, *options, after=("review",)):
        findings = self.ask(*after)["findings"]
        [name] = [it["id"] for it in findings if (it["path"], it["line"]) == (path, line)]
        return self.ask("dismiss", name, *options)

    def thresholds(self):
        return {it["rule"] or it["officer"]: it["now"] for it in self.ask("feedback")["thresholds"]}

    def is_refused(self, *command):
        done = self._sergeant(*command)
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert "internal error" not in done.stderr
        return done.stderr


@pytest.fixture
def user(sergeant):
    return User(sergeant)
