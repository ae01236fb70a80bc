import pytest

from sergeant_lsp.core.errors import SergeantError
from sergeant_lsp.core.text import Text
from sergeant_lsp.workspace.listing import list_files
from sergeant_lsp.workspace.settings import ProjectSettings

OFF = '[rules]\nxss = "off"\n'


def load(root):
    return ProjectSettings(list_files(root), {"xss", "sql-injection"})


def test_the_nearest_file_with_sergeant_settings_wins_whole(project):
    settings = load(
        project(
            {
                "sergeant.toml": OFF,
                "a/pyproject.toml": '[tool.sergeant]\nofficers = ["bugs"]',
                "b/pyproject.toml": '[project]\ndependencies = ["sergeant-lsp"]',
                "c/pyproject.toml": 'not [ toml, though it needs "sergeant-lsp"',
                "d/sergeant.toml": "",
            }
        )
    )
    assert settings.for_path("x.py").rules == {"xss": "off"}
    nested = settings.for_path("a/deep/x.py")
    assert (nested.officers, nested.rules) == (("bugs",), {})
    assert settings.for_path("b/x.py") is settings.for_path("c/x.py") is settings.for_path("ab.py")
    assert settings.for_path("d/x.py").rules == {}


def test_settings_above_the_root_apply_from_their_own_folder(project):
    settings = 'exclude = ["app/old"]\ninclude = ["app/gen/"]\n' + OFF
    root = project({"sergeant.toml": settings, "app/old/a.py": "", "app/a.py": ""}) / "app"
    assert list(list_files(root).versions) == ["a.py"]
    assert load(root).for_path("a.py").rules == {"xss": "off"}
    assert load(root).includes("gen/deep/a.py")
    assert not load(root).includes("a.py")


def test_an_ignored_settings_file_applies_and_an_excluded_folders_does_not(project):
    files = {".gitignore": "/sergeant.toml", "sergeant.toml": 'exclude = ["cases"]\n' + OFF}
    root = project(files | {"cases/sergeant.toml": "[", "vendor/sergeant.toml": "["})
    assert load(root).for_path("a.py").rules == {"xss": "off"}


def test_a_buffer_stands_in_for_the_saved_file(project):
    snapshot = list_files(project({"sergeant.toml": "broken ["}))
    mended = snapshot.overlaid({"sergeant.toml": Text.of(OFF)})
    assert ProjectSettings(mended).for_path("a.py").rules == {"xss": "off"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(project, encoding):
    saved = f"# café\n{OFF}".replace("\n", "\r\n").encode(encoding)
    assert load(project({"sergeant.toml": saved})).for_path("a.py").rules == {"xss": "off"}


def test_the_digest_follows_sergeants_settings_alone(project):
    def digest(text):
        return load(project({"pyproject.toml": text})).digest

    first = digest('[tool.sergeant.rules]\nxss = "off"\nsql-injection = "low"')
    assert first == digest('x = 1\n[tool.sergeant.rules]\nsql-injection = "low"\nxss = "off"')
    assert first != digest('[tool.sergeant.rules]\nxss = "low"\nsql-injection = "low"')


def test_two_files_in_one_folder_combine_unless_they_contradict(project):
    root = project({"sergeant.toml": OFF, "pyproject.toml": "[tool.sergeant]\nthresholds.bugs = 5"})
    both = load(root).for_path("a.py")
    assert (both.rules, both.thresholds) == ({"xss": "off"}, {"bugs": 5})
    with pytest.raises(SergeantError, match=r"tool\.sergeant\.rules\.xss: contradicts sergeant\."):
        load(project({"pyproject.toml": '[tool.sergeant.rules]\nxss = "low"'}))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("sergeant.toml", "exclude = [", "not valid TOML"),
        ("pyproject.toml", "[tool.sergeant]\nexclude = [", "not valid TOML"),
        ("pyproject.toml", "[tool.sergeant\n", "not valid TOML"),
        ("pyproject.toml", "tool.sergeant = 1", "tool.sergeant: must be a table"),
        ("pyproject.toml", "[tool.sergeant]\nexclud = []", "tool.sergeant.exclud: unknown key"),
        ("sergeant.toml", "[tool.sergeant]", "tool: unknown key; only pyproject.toml"),
        ("sergeant.toml", 'exclude = "a"', "exclude: should be a valid array"),
        ("sergeant.toml", 'officers = ["bugs", "x"]', "officers[1]: should be 'security'"),
        ("sergeant.toml", "officers = []", "officers: should name an officer"),
        ("sergeant.toml", 'rules.xs = "off"', "rules.xs: unknown rule"),
        ("sergeant.toml", "rules.xss = false", "rules.xss: should be 'critical'"),
        ("sergeant.toml", "thresholds.bugs = 101", "thresholds.bugs: should be a confidence"),
        ("sergeant.toml", "thresholds.bugs = true", "thresholds.bugs: should be a valid integer"),
        ("sergeant.toml", "thresholds.bug = 1", "thresholds.bug: should be 'security'"),
        ("sergeant.toml", 'exclude = ["a"]\ninclude = ["a"]', "include: 'a' is in exclude too"),
        ("sergeant.toml", 'api-key = "hunter2"', "api-key: a project's files never choose"),
        ("sergeant.toml", '[llm]\nbase_url = "hunter2"', "llm: a project's files never choose"),
        ("sergeant.toml", '[[models.sink]]\ncall = "f"', "models.sink[0].rule: field required"),
        ("sergeant.toml", '[[models.sink]]\nrule = "xs"', "models.sink[0].rule: unknown rule 'xs'"),
        ("sergeant.toml", '[[models.source]]\ncal = "f"', "models.source[0].cal: unknown key"),
        ("sergeant.toml", "[[models.source]]\ncall = 1", "models.source[0].call: should be"),
        ("sergeant.toml", '[[models.handler]]\ntyped = "("', "models.handler[0].typed: is not a"),
        ("sergeant.toml", "api-key = hunter2", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_one_line_that_names_the_file_and_key(project, name, text, message):
    with pytest.raises(SergeantError) as raised:
        load(project({f"a/{name}": text}))
    assert str(raised.value).startswith(f"a/{name}: {message}")
    assert "\n" not in str(raised.value)
    assert "hunter2" not in str(raised.value)
