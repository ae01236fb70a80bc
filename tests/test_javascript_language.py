"""Imports resolve as Node and TypeScript do, and a file's functions are kept as units."""

import json
import random
from pathlib import Path

import pytest
from reviewing import findings_of

from sergeant_lsp.core.text import Text
from sergeant_lsp.harness.cases import read_archive
from sergeant_lsp.languages.javascript.language import LANGUAGE
from sergeant_lsp.languages.parsing import parse

SINK = "export function run(command) { require('child_process').exec(command); }\n"


def options(**given):
    return json.dumps({"compilerOptions": given})


def is_followed(module, target, others):
    caller = f"import {{ run }} from '{module}';\nconst f = (req, res) => run(req.query.a);\n"
    return bool(findings_of({"web/src/app.ts": caller, target: SINK, **others}))


@pytest.mark.parametrize(
    ("module", "target", "others"),
    [
        ("./shell", "web/src/shell.tsx", {}),
        ("./shell.js", "web/src/shell.ts", {}),
        ("./shell.mjs", "web/src/shell.mts", {}),
        ("./shell.service", "web/src/shell.service.ts", {}),
        ("./é tools", "web/src/é tools/index.js", {}),
        ("../..", "index.js", {}),
        ("../shell", "web/shell/a/b.js", {"web/shell/package.json": '{"main": "a/b"}'}),
        ("shell", "web/src/shell.ts", {"web/jsconfig.json": options(baseUrl="src")}),
        ("@/shell", "web/src/shell.ts", {"web/package.json": "{}"}),
        ("$a/shell", "web/b/shell.ts", {"web/tsconfig.json": options(paths={"$a/*": ["./b/*"]})}),
        (
            "@a/b/shell",
            "c/shell.ts",
            {"tsconfig.json": options(paths={"@a/*": ["d/*"], "@a/b/*": ["none/*", "c/*"]})},
        ),
        (
            "tools/shell",
            "tools/src/shell.ts",
            {"tools/package.json": '{"name": "tools", "exports": {"./*": "./dist/*.js"}}'},
        ),
    ],
)
def test_an_import_is_followed(module, target, others):
    assert is_followed(module, target, others)


@pytest.mark.parametrize(
    ("module", "target", "others"),
    [
        ("shell", "web/src/shell.ts", {}),
        ("./shell/", "web/src/shell.ts", {}),
        ("./shell", "web/shell.ts", {}),
        ("util", "web/util.ts", {"web/tsconfig.json": options(baseUrl=".")}),
        ("shell", "other/shell.ts", {"other/tsconfig.json": options(baseUrl=".")}),
        ("shell", "shell/index.js", {"shell/package.json": '{"name": "another"}'}),
        ("shell", "shell.ts", {"tsconfig.json": '{"compilerOptions": {"baseUrl": ".",'}),
        ("shell", "shell.ts", {"tsconfig.json": options(baseUrl=1, paths=["*"])}),
        ("shell", "shell.ts", {"tsconfig.json": '{"extends": "./tsconfig.json"}'}),
    ],
)
def test_an_import_names_another_file(module, target, others):
    assert not is_followed(module, target, others)


def lowered(source, path="a.tsx"):
    return parse(LANGUAGE, path, Text.of(source)).module


@pytest.mark.parametrize(
    ("source", "public", "private"),
    [
        ("export const a = () => 1, b = wrap(() => 1); function c() {}", "a", "b c"),
        ("function a() {} function b() {} export { a as default };", "a", "b"),
        ("exports.a = function () {}; exports._b = () => 1;", "a", "_b"),
        ("const api = { a() {}, b: { c: () => 1 } }; module.exports = api;", "api.a api.b.c", ""),
        ("class A { b() {} private c() {} #d() {} } export default new A();", "A.b", "A.c A.#d"),
        ("function A() {} A.prototype.b = function () {};", "", "A.constructor A.b"),
        ("(function () { function a() { function b() {} } exports.a = a; })();", "a", ""),
    ],
)
def test_a_unit_is_public_if_it_is_exported(source, public, private):
    expected = dict.fromkeys(public.split(), True) | dict.fromkeys(private.split(), False)
    assert {name: unit.public for name, unit in lowered(source).units.items()} == expected


def test_variables_that_a_function_assigns_are_listed():
    source = "let a = 0, b = 0, c, d = 0; function f(x) { a++; c ??= 1; x.b = d === 1; }"
    assert lowered(source).reassigned == {"a", "c"}


def test_damaged_code_is_lowered_within_its_text():
    archives = sorted((Path(__file__).parent / "cases").rglob("javascript*.txt"))
    cases = [case for file in archives for case in read_archive(file.read_text("utf-8"), "")]
    files = [file for case in cases for file in case.files.items() if file[0][-2:] in "js ts sx"]
    chance = random.Random(1)
    for path, source in chance.choices(files, k=400):
        cut = chance.randrange(len(source))
        damaged = source[:cut] + chance.choice("({[<`.,é ") + source[cut + chance.randrange(20) :]
        for unit in lowered(damaged, path).units.values():
            assert unit.start + unit.lower().end <= unit.end <= len(damaged.encode())
