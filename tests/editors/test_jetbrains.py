# ruff: noqa: F401, F811 - fixtures are imported
"""No IDE runs here. The template is read as LSP4IJ 0.20 reads it, and LSP4J drives the server."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from zipfile import ZipFile

import jsonschema
import pytest
from real_editors import (
    CHECKOUT,
    HERE,
    SERVER,
    commit_with_pull_request,
    folder,
    github,
    needed,
    plain_environment,
    repo,
    server_on_path,
)
from server.shop import DB, SHOP

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.findings import OFFICERS
from sergeant_lsp.languages import registry
from sergeant_lsp.languages.pages import PAGE_ENDINGS
from sergeant_lsp.missions.definitions import MISSIONS
from sergeant_lsp.semantic.routes import layers
from sergeant_lsp.semantic.routes.settings import ModelSettings

TEMPLATE = CHECKOUT / "clients" / "jetbrains"
JARS = ("org.eclipse.lsp4j*.jar", "com.google.gson*.jar")
on_unix = pytest.mark.skipif(sys.platform == "win32", reason="it follows the default commands")


def read(name):
    return json.loads((TEMPLATE / name).read_text(encoding="utf-8"))


def test_everything_is_reachable_through_lsp4j(server_on_path, repo, github, tmp_path):
    needed(shutil.which("javac"), "Java 17 or later")
    home = Path(needed(os.environ.get("LSP4J_JARS"), "LSP4J_JARS, the folder of LSP4J's jars"))
    jars = needed([jar for name in JARS for jar in home.glob(name)], f"LSP4J's jars in {home}")
    db = DB.replace("cursor.execute", 'note = "😀"; cursor.execute')
    commit_with_pull_request(repo, {**SHOP, "db.py": db, "sergeant.toml": "[missions.api]\n"})
    classes = ["-cp", os.pathsep.join(map(str, [tmp_path, *jars]))]
    sources = (HERE / "lsp4j").glob("*.java")
    subprocess.run(["javac", *classes, "-d", tmp_path, *sources], check=True)

    capabilities = HERE / "lsp4j" / "capabilities.json"
    finished = subprocess.run(
        ["java", *classes, "Walkthrough", TEMPLATE, capabilities, repo.root],
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )

    assert finished.returncode == 0, finished.stderr
    assert sorted(finished.stdout.split()) == sorted([*MISSIONS, "api"])
    assert "SEVERE" not in finished.stderr


def test_every_file_that_the_reviewer_knows_is_mapped_once():
    mappings = read("template.json")["fileTypeMappings"]

    def ids(name):
        return [
            it["languageId"]
            for it in mappings
            if any(fnmatchcase(name, pattern) for pattern in it["fileType"]["patterns"])
        ]

    endings = [f".{it}" for it in (*registry._PACKAGES, *registry._UNPARSED)] + [*PAGE_ENDINGS]
    for name in (*(f"a{it}" for it in endings), "ci.yml", "sergeant.toml", "README.md", ".env"):
        assert len(ids(name)) == 1, name
    for language, ending in registry._EDITOR_SUFFIXES.items():
        assert ids(f"a{ending}") == [language]


def from_editor(llm):
    return layers.user_layers({"llm": llm})[0].values


def test_the_schema_has_the_servers_settings_with_their_values_and_defaults():
    schema = read("settings.schema.json")
    jsonschema.Draft7Validator.check_schema(schema)
    settings = schema["properties"]["sergeant"]["properties"]["llm"]["properties"]
    samples = {"array": ["a"], "object": {"bugs": "a"}, "string": "http://127.0.0.1:9/v1"}
    seen = set()
    for name, setting in settings.items():
        value = setting["enum"][-1] if "enum" in setting else samples.get(setting["type"], 1)
        [known] = from_editor({name: value})
        seen.add(known)
        if "default" in setting:
            assert setting["default"] == getattr(ModelSettings(), known), name
        if "enum" in setting:
            with pytest.raises(SergeantError) as refusal:
                from_editor({name: "?"})
            words = str(refusal.value).split("should be ")[1].replace(" or ", ", ").split(", ")
            assert {str(it).lower() for it in setting["enum"]} - {""} == set(words), name
    # The IDE would keep a key as plain text.
    assert seen == layers._READERS.keys() - {"api_key"}
    assert tuple(settings["officerModels"]["properties"]) == OFFICERS


def test_the_templates_settings_override_none_of_the_users():
    settings = read("settings.json")
    jsonschema.validate(settings, read("settings.schema.json"))
    assert from_editor(settings["sergeant"]["llm"]) == {}
    assert read("template.json")["env"]["includeSystemEnvironmentVariables"] is True


class Installer:
    """Runs installer.json by LSP4IJ's rules."""

    def __init__(self, home):
        self.home, self.messages = home, []
        self.command = read("template.json")["programArgs"]["default"]

    def install(self):
        steps = read("installer.json")
        return self._task(steps["check"]) or self._task(steps["run"])

    def words(self, command):
        words = command if isinstance(command, list) else shlex.split(command)
        return [word.replace("$USER_HOME$", str(self.home)) for word in words]

    def _task(self, step):
        # LSP4IJ reads a step's first key alone, so what follows a task goes inside it.
        [(kind, task)] = step.items()
        passed = getattr(self, f"_{kind}")(task)
        following = task.get("onSuccess" if passed else "onFail")
        return self._task(following) if following else passed

    def _exec(self, task):
        command = task["command"]
        words = self.words(self.command if command == "${server.command}" else command["default"])
        [working] = self.words([task["workingDir"]])
        held_open, writer = os.pipe()
        try:
            done = subprocess.run(
                words,
                cwd=working,
                stdin=held_open,
                capture_output=True,
                timeout=task.get("timeout", 300_000) / 1000,
            )
        except subprocess.TimeoutExpired:
            return "timeout" in task
        except OSError:
            return False
        finally:
            os.close(held_open)
            os.close(writer)
        return done.returncode == 0 and (task.get("ignoreStderr") or not done.stderr)

    def _configureServer(self, task):
        self.command = task["command"]["default"]
        return True

    def _showMessage(self, task):
        self.messages += task["content"]
        return False


@pytest.fixture
def installer(tmp_path, monkeypatch):
    """On a machine with Python and no Sergeant, where pip may ask no index."""
    home, programs = tmp_path / "my home é", tmp_path / "programs"
    home.mkdir()
    programs.mkdir()
    (programs / "python3").symlink_to(Path(sys.executable).resolve())
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return Installer(home)


def unpack_release(home, version, says):
    """Its wheel stands in for Sergeant's, whose dependencies would need an index."""
    wheel = home.parent / f"sergeant_lsp-{version}-py3-none-any.whl"
    about = f"sergeant_lsp-{version}.dist-info"
    files = {
        "stand_in.py": f"def main(): print({says!r})",
        f"{about}/METADATA": f"Metadata-Version: 2.1\nName: sergeant-lsp\nVersion: {version}\n",
        f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{about}/entry_points.txt": "[console_scripts]\nsergeant-lsp = stand_in:main\n",
        f"{about}/RECORD": "",
    }
    with ZipFile(wheel, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    subprocess.run([sys.executable, TEMPLATE / "build.py", wheel, home.parent], check=True)
    with ZipFile(home.parent / f"sergeant-jetbrains-{version}.zip") as archive:
        archive.extractall(home)


@on_unix
def test_a_server_on_path_is_left_alone(installer, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(SERVER).parent))
    assert installer.install()
    assert (installer.command, [*installer.home.iterdir()]) == ("sergeant-lsp --stdio", [])


@on_unix
def test_with_no_archive_the_installer_says_what_to_do(installer):
    assert not installer.install()
    assert "install.py" in installer.messages[0]
    assert [*installer.home.iterdir()] == []


@on_unix
def test_the_archive_installs_its_wheel_and_a_later_one_replaces_it(installer):
    home = installer.home
    unpacked = home / "sergeant-jetbrains"
    (home / "venv.py").write_text("raise SystemExit('a stray file was imported')")
    unpack_release(home, "0.9.0", "first")
    assert installer.install()
    assert subprocess.check_output(installer.words(installer.command)) == b"first\n"
    assert {it.name for it in TEMPLATE.glob("*.json")} < {it.name for it in unpacked.iterdir()}

    unpack_release(home, "0.10.0", "second")
    subprocess.run(["python3", unpacked / "install.py"], check=True)
    shutil.rmtree(unpacked)
    another_ide = Installer(home)
    assert another_ide.install()
    assert subprocess.check_output(another_ide.words(another_ide.command)) == b"second\n"
