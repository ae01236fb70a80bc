// Finds and runs programs, and never one that a workspace could have supplied.

import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { homedir } from "node:os";
import * as path from "node:path";

const WINDOWS = process.platform === "win32";
const MAX_KEPT_OUTPUT = 4000;
const MAX_PROBE_MILLISECONDS = 60_000;

/** Where children start, and what they inherit. */
export interface Surroundings {
  /** A folder of the extension's own, since Python and Windows look for code in the current one. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The workspace's folders, whose programs are passed over. */
  foreign: string[];
}

export function surroundingsOf(
  storage: string,
  workspaceFolders: string[],
  inherited: NodeJS.ProcessEnv = process.env,
): Surroundings {
  // Someone who opens their home folder still means to run ~/.local/bin.
  const foreign = workspaceFolders.filter((folder) => !isInside(homedir(), [folder]));
  const env: NodeJS.ProcessEnv = {};
  for (const [name, value] of Object.entries(inherited)) {
    env[WINDOWS ? name.toUpperCase() : name] = value;
  }
  for (const name of ["PATH", "PYTHONPATH"]) {
    const kept = entriesOf(env[name]).filter((it) => path.isAbsolute(it) && !isInside(it, foreign));
    env[name] = kept.join(path.delimiter) || undefined;
  }
  return { cwd: storage, env, foreign };
}

/** Windows cannot start a .cmd or .bat file without a shell, so those do not count. */
export function executableName(name: string): string {
  return WINDOWS && !/\.exe$/i.test(name) ? `${name}.exe` : name;
}

export function onPath(name: string, { env, foreign }: Surroundings): string[] {
  return entriesOf(env.PATH)
    .map((folder) => path.join(folder, executableName(name)))
    .filter((file) => isExecutable(file) && !isInside(file, foreign));
}

/** The user's own full path is obeyed wherever it leads. Throws if the setting names no program. */
export function configuredProgram(setting: string, surroundings: Surroundings): string {
  const written = unquoted(setting.trim()).replace(/^~(?=[\\/])/, () => homedir());
  if (path.isAbsolute(written)) {
    if (isExecutable(executableName(written))) return executableName(written);
    throw new Error(`There is no program at ${written}.`);
  }
  if (/[\\/]/.test(written)) throw new Error(`${written} is relative: give the full path.`);
  const [found] = onPath(written, surroundings);
  if (!found) throw new Error(`${written} is not on PATH, outside the workspace.`);
  return found;
}

/** Throws unless the program answers as Sergeant's language server. */
export async function checkServer(program: string, surroundings: Surroundings): Promise<void> {
  if (!/^sergeant-lsp \d/m.test(await probe(program, ["--version"], surroundings))) {
    throw new Error(`${program} is not sergeant-lsp.`);
  }
}

export function probe(program: string, args: string[], where: Surroundings): Promise<string> {
  return run(program, args, where, AbortSignal.timeout(MAX_PROBE_MILLISECONDS));
}

/** Gives the end of the output. Throws, with its last line, if the program fails. */
export function run(
  program: string,
  args: string[],
  { cwd, env }: Surroundings,
  signal?: AbortSignal,
  log?: (text: string) => void,
): Promise<string> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd, env, signal, windowsHide: true });
    let output = "";
    child.stdin.end();
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        output = (output + text).slice(-MAX_KEPT_OUTPUT);
        log?.(text);
      });
    }
    child.on("error", (error) => reject(new Error(`${program} did not run: ${error.message}.`)));
    child.on("close", (status) => {
      const last = output.trim().split("\n").at(-1)?.trim() || `exit status ${String(status)}`;
      if (status === 0) resolve(output);
      else reject(new Error(`${program} failed: ${last.replace(/\.$/, "")}.`));
    });
  });
}

function entriesOf(list: string | undefined): string[] {
  return list?.split(path.delimiter).map(unquoted) ?? [];
}

/** Windows quotes a copied path, and some entries of PATH. */
function unquoted(text: string): string {
  return text.replace(/^"(.*)"$/, "$1");
}

function isExecutable(file: string): boolean {
  try {
    // The Microsoft Store's programs are links that cannot be followed.
    if (WINDOWS) return !fs.lstatSync(file).isDirectory();
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** As written, or once links are followed. */
function isInside(file: string, folders: string[]): boolean {
  return folders.flatMap(spellingsOf).some((folder) =>
    spellingsOf(file).some((spelling) => {
      const relative = path.relative(folder, spelling);
      return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
    }),
  );
}

function spellingsOf(file: string): string[] {
  try {
    return [file, fs.realpathSync.native(file)];
  } catch {
    return [file];
  }
}
