import assert from "node:assert/strict";
import * as fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import * as path from "node:path";
import { after, describe, it } from "node:test";
import { install, installedServer } from "../src/install";
import { checkServer, configuredProgram, onPath, surroundingsOf } from "../src/programs";

const root = fs.mkdtempSync(path.join(tmpdir(), "sergeant café "));
const at = (...names: string[]) => path.join(root, ...names);
const project = at("project");
const around = (...entries: string[]) =>
  surroundingsOf(at("storage"), [project], { PATH: entries.join(path.delimiter) });

function program(file: string, script = "echo sergeant-lsp 1.0"): string {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return file;
}

fs.mkdirSync(at("storage"));
after(() => fs.rmSync(root, { recursive: true }));

void describe("programs", { skip: process.platform === "win32" && "these use sh" }, () => {
  const own = program(at("project-tools", "sergeant-lsp"));
  const planted = program(at("project", ".venv", "bin", "sergeant-lsp"));

  void it("passes over the workspace, by any spelling", () => {
    fs.symlinkSync(project, at("alias"));
    fs.mkdirSync(at("links"));
    fs.symlinkSync(planted, at("links", "sergeant-lsp"));
    const relative = path.relative(process.cwd(), path.dirname(planted));
    const entries = ["", ".", relative, path.dirname(planted), at("alias", ".venv", "bin")];
    const surroundings = around(...entries, at("links"), path.dirname(own));
    assert.deepEqual(onPath("sergeant-lsp", surroundings), [own]);
  });

  void it("keeps the workspace off the paths that children inherit", () => {
    const list = ["", ".", project, at("project", "src"), at("project-tools")].join(path.delimiter);
    const { env } = surroundingsOf(root, [project], { PATH: list, PYTHONPATH: list, LANG: "C" });
    assert.deepEqual(env, { PATH: path.dirname(own), PYTHONPATH: path.dirname(own), LANG: "C" });
  });

  void it("still searches the home folder when that is open", () => {
    const PATH = path.join(homedir(), ".local", "bin");
    assert.equal(surroundingsOf(root, [homedir()], { PATH }).env.PATH, PATH);
  });

  void it("reads the setting as people write it", () => {
    const surroundings = around(path.dirname(planted), path.dirname(own));
    const fromHome = `~/${path.relative(homedir(), own)}`;
    for (const setting of [own, ` ${own} `, `"${own}"`, fromHome, "sergeant-lsp"]) {
      assert.equal(path.resolve(configuredProgram(setting, surroundings)), own);
    }
    assert.equal(configuredProgram(planted, surroundings), planted);
  });

  void it("refuses a setting that is relative or names nothing", () => {
    const refusals = {
      ".venv/bin/sergeant-lsp": /is relative/,
      "${workspaceFolder}/sergeant-lsp": /is relative/,
      "sergeant-lsp": /not on PATH/,
      [project]: /no program at/,
    };
    for (const [setting, reason] of Object.entries(refusals)) {
      assert.throws(() => configuredProgram(setting, around(path.dirname(planted))), reason);
    }
  });

  void it("tells the server from another program and from a broken one", async () => {
    await checkServer(own, around());
    const other = program(at("other"), "echo sergeant 1.0");
    await assert.rejects(checkServer(other, around()), /is not sergeant-lsp/);
    const broken = program(at("broken"), "echo Traceback >&2; echo No module named x >&2; exit 1");
    await assert.rejects(checkServer(broken, around()), /failed: No module named x\.$/);
  });

  void it("says what an installation lacks, and leaves nothing behind", async () => {
    program(at("wheels", "a.whl"));
    program(at("project", "python3"), `: > "${at("ran")}"`);
    program(at("old", "python3"), "exit 1");
    program(at("no-venv", "python3"), '[ "$2" = -c ]');
    const installWith = (...entries: string[]) =>
      install(around(...entries), at("wheels"), () => undefined);
    await assert.rejects(installWith(project, at("old")), /needs Python 3\.11/);
    await assert.rejects(installWith(at("old"), at("no-venv")), /install python3-venv/);
    assert.equal(await installedServer(around(), at("wheels")), undefined);
    assert.deepEqual(fs.readdirSync(at("storage")), []);
    assert.ok(!fs.existsSync(at("ran")));
  });
});
