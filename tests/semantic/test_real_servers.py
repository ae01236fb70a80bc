"""Real Ollama and real llama-server, with a model so small that it invents every finding."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from fake_models import unused_address

from sergeant_lsp.semantic.routes.channel import Channel, Message
from sergeant_lsp.semantic.routes.failures import CutOff, Overflow
from sergeant_lsp.semantic.routes.route import find_route
from sergeant_lsp.semantic.routes.settings import model_settings

NEEDED = ("REAL_OLLAMA", "REAL_LLAMA_SERVER", "REAL_MODEL")
OLLAMA, LLAMA_SERVER, MODEL = map(os.environ.get, NEEDED)
pytestmark = pytest.mark.skipif(
    not (OLLAMA and LLAMA_SERVER and MODEL),
    reason="set REAL_OLLAMA and REAL_LLAMA_SERVER to the programs, and REAL_MODEL to a folder "
    "with HuggingFaceTB/SmolLM2-135M-Instruct; docs/testing.md has the commands",
)

WINDOW = 8192
MODELFILE = '''FROM {folder}
TEMPLATE """{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER num_thread 1
'''
SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
BEFORE = "def total(prices):\n    return sum(prices)\n"
AFTER = BEFORE + "\n\ndef mean(prices):\n    return total(prices) / len(prices)\n"


@contextmanager
def serving(command, url, folder, environment):
    with (folder / "log").open("ab") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        for _ in range(600):
            assert process.poll() is None, (folder / "log").read_text(errors="replace")[-2000:]
            if is_ready(url):
                break
            time.sleep(0.1)
        yield url
    finally:
        process.terminate()
        process.wait()


def is_ready(url):
    try:
        return httpx.get(f"{url}/models", trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    ollama, llama = unused_address(), unused_address()
    environment = os.environ | {
        "HOME": str(folder),
        "OLLAMA_HOST": urlsplit(ollama).netloc,
        "OLLAMA_MODELS": str(folder / "store"),
        "OLLAMA_NO_CLOUD": "1",
        "OMP_NUM_THREADS": "1",
    }
    (folder / "Modelfile").write_text(MODELFILE.format(folder=Path(MODEL).resolve()))
    with serving([OLLAMA, "serve"], ollama, folder, environment):
        create = [OLLAMA, "create", "smol", "-f", folder / "Modelfile"]
        subprocess.run(create, env=environment, check=True, capture_output=True)
        weights = max((folder / "store" / "blobs").iterdir(), key=lambda blob: blob.stat().st_size)
        command = [LLAMA_SERVER, "--offline", "-m", weights, "--alias", "smol", "-t", "1"]
        command += ["-c", str(WINDOW), "--host", "127.0.0.1", "--port", str(urlsplit(llama).port)]
        command += ["--repeat-penalty", "1.3"]  # Or the model never ends its first sentence.
        with serving(command, llama, folder, environment):
            yield {"ollama": ollama, "llama-server": llama}


@pytest.fixture(params=["ollama", "llama-server"])
def kind(request, servers, llm):
    """Ollama is discovered, and llama-server is configured."""
    address = "ollama_url" if request.param == "ollama" else "base_url"
    llm(**{address: servers[request.param]}, model="smol", timeout_seconds=600)
    return request.param


def ask(prompt):
    settings = model_settings()
    route = find_route(settings).route
    return Channel(route, settings).ask(route.primary, [Message("user", prompt)], SCHEMA)


def test_the_server_is_recognised(kind):
    model = find_route(model_settings()).route.primary
    assert (model.server.kind, model.window, model.leaves_machine) == (kind, WINDOW, False)


def test_the_schema_is_obeyed(kind):
    reply = ask("Is two more than one?")
    assert isinstance(reply.data["ok"], bool) and reply.input_tokens > 0


@pytest.mark.parametrize("protocol", ["chat_completions", "responses"])
def test_a_reply_that_is_cut_off_fails(kind, llm, protocol):
    llm(protocol=protocol, max_output_tokens=2)
    with pytest.raises(CutOff):
        ask("Is two more than one?")


def test_an_overflow_fails(kind):
    with pytest.raises(Overflow, match="overflows"):
        ask("1 " * 7000)  # A token for each character, which the estimate does not foresee.


def test_invented_findings_are_all_rejected(kind, llm, project):
    root = project({"prices.py": BEFORE})
    git = ["git", "-C", root, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add total"]):
        subprocess.run([*git, *step], check=True)
    project({"prices.py": AFTER})
    llm(council="single", max_output_tokens=200)
    review = [sys.executable, "-Pm", "sergeant_lsp.cli", "pr-review", root, "--format", "json"]
    report = json.loads(subprocess.run(review, capture_output=True).stdout)
    print(json.dumps(report["semantic"], indent=2))
    assert report["semantic"]["rejected"], "the model should have invented something"
    assert not [finding for finding in report["findings"] if finding["origin"] == "model"]
