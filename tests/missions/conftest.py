import json

import pytest
from changes.conftest import folder, plain_environment, repo  # noqa: F401


@pytest.fixture
def mission(sergeant):
    """Runs a mission from the command line, and gives its report."""

    def run(*arguments, **options):
        done = sergeant("mission", *arguments, "--format", "json", **options)
        assert done.returncode in (0, 1), done.stderr
        report = json.loads(done.stdout)
        assert done.returncode == (report["verdict"] != "PASS")
        return report

    return run
