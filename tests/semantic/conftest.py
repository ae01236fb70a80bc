from contextlib import ExitStack

import pytest
from fake_models import FakeServer, unused_address


@pytest.fixture(autouse=True)
def no_usual_ports(sergeant_home, monkeypatch):
    """Points discovery at ports where nothing listens, whatever a test then enables."""
    for provider in ("FCC", "OLLAMA", "LM_STUDIO"):
        monkeypatch.setenv(f"SERGEANT_LLM_{provider}_URL", unused_address())


@pytest.fixture
def llm(no_usual_ports, monkeypatch):
    """`llm(policy="required")` sets SERGEANT_LLM_POLICY, and so on. The model is enabled."""
    monkeypatch.delenv("SERGEANT_LLM_POLICY")

    def set_variables(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(f"SERGEANT_LLM_{name.upper()}", str(value))

    return set_variables


@pytest.fixture
def models():
    """`models("ollama", ["a", "b"])` starts a FakeServer, which stops with the test."""
    with ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(FakeServer(*arguments, **options))
