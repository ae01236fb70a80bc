// Installs the wheel that the extension carries into a private environment.
// It needs no editor, and is bundled on its own too, so that it can be tested under Node.

import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { checkServer, executableName, onPath, probe, run, type Surroundings } from "./programs";

export { surroundingsOf } from "./programs";

const PYTHONS = ["py", "python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];
const NEW_ENOUGH = "import sys; sys.exit('older than 3.11' if sys.version_info < (3, 11) else 0)";
const READY = "ready";
/** Another window may still be running from an earlier one. */
const MAX_ENVIRONMENTS = 3;

/** The server from this very wheel, if an installation of it has finished. */
export async function installedServer(
  { cwd: storage }: Surroundings,
  wheelFolder: string,
): Promise<string | undefined> {
  const { digest } = await wheelIn(wheelFolder);
  for (const environment of await environmentsIn(storage)) {
    const installed = await fs.readFile(path.join(environment, READY), "utf8").catch(() => "");
    if (installed === digest) return programIn(environment, "sergeant-lsp");
  }
  return undefined;
}

/** Gives the server's path. Throws an error that says what to do next, and leaves nothing behind. */
export async function install(
  surroundings: Surroundings,
  wheelFolder: string,
  log: (text: string) => void,
  signal?: AbortSignal,
): Promise<string> {
  const wheel = await wheelIn(wheelFolder);
  const storage = surroundings.cwd;
  await fs.mkdir(storage, { recursive: true });
  // A new folder each time: an environment cannot be moved, and two windows may install at once.
  const environment = await fs.mkdtemp(path.join(storage, "env-"));
  const server = programIn(environment, "sergeant-lsp");
  try {
    await create(environment, surroundings, log, signal);
    const pip = ["-I", "-m", "pip", "install", "--no-input", "--no-user", "--prefer-binary"];
    const python = programIn(environment, "python");
    await run(python, [...pip, wheel.file], surroundings, signal, log).catch((cause: unknown) => {
      const advice = "Check the network, and pip's index and proxy settings.";
      throw new Error(`pip could not install Sergeant's dependencies. ${advice}`, { cause });
    });
    await checkServer(server, surroundings);
    await fs.writeFile(path.join(environment, READY), wheel.digest);
  } catch (error) {
    await remove(environment);
    throw error;
  }
  await Promise.all((await environmentsIn(storage)).slice(MAX_ENVIRONMENTS).map(remove));
  return server;
}

/** With the first Python that is new enough and can make one. */
async function create(
  environment: string,
  surroundings: Surroundings,
  log: (text: string) => void,
  signal?: AbortSignal,
): Promise<void> {
  let problem = "Sergeant needs Python 3.11 or later on PATH. Install it, then restart the editor.";
  for (const python of PYTHONS.flatMap((name) => onPath(name, surroundings))) {
    signal?.throwIfAborted();
    try {
      await probe(python, ["-I", "-c", NEW_ENOUGH], surroundings);
      problem = `${python} could not make an environment. On Debian or Ubuntu, install python3-venv.`;
      await run(python, ["-I", "-m", "venv", "--clear", environment], surroundings, signal, log);
      return;
    } catch (error) {
      log(`${String(error)}\n`);
    }
  }
  throw new Error(problem);
}

async function wheelIn(folder: string): Promise<{ file: string; digest: string }> {
  const name = (await fs.readdir(folder)).find((it) => it.endsWith(".whl"));
  if (!name) throw new Error("This extension has lost its wheel. Install the VSIX again.");
  const file = path.resolve(folder, name);
  const content = await fs.readFile(file);
  return { file, digest: createHash("sha256").update(content).digest("hex") };
}

/** The newest first. */
async function environmentsIn(storage: string): Promise<string[]> {
  const names = await fs.readdir(storage).catch(() => []);
  const dated = names
    .filter((name) => name.startsWith("env-"))
    .map(async (name) => {
      const folder = path.join(storage, name);
      return { folder, time: (await fs.stat(folder).catch(() => undefined))?.mtimeMs ?? 0 };
    });
  return (await Promise.all(dated)).sort((a, b) => b.time - a.time).map((it) => it.folder);
}

function programIn(environment: string, name: string): string {
  const scripts = process.platform === "win32" ? "Scripts" : "bin";
  return path.join(environment, scripts, executableName(name));
}

/** Windows refuses while a file is in use; a later installation tries again. */
function remove(environment: string): Promise<void> {
  return fs.rm(environment, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
}
