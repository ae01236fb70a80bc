// Chooses the program, starts it, and offers to install it when there is none.

import { mkdir } from "node:fs/promises";
import { type ExtensionContext, ProgressLocation, window, workspace } from "vscode";
import { install, installedServer } from "./install";
import { type Buttons, reasonOf, tell } from "./messages";
import { checkServer, configuredProgram, onPath } from "./programs";
import { type Surroundings, surroundingsOf } from "./programs";
import type { Server } from "./server";
import { openSettings, serverPath } from "./settings";

const OFFER =
  "Sergeant needs its server. Install the copy that this extension carries, in a private " +
  "environment? It needs Python 3.11 or later, and pip downloads its dependencies.";

export class Launcher {
  /** Starts and installations take turns. */
  private turn = Promise.resolve();
  private readonly wheelFolder: string;
  private readonly settingsButton = { "Set Its Path": () => openSettings("sergeant.serverPath") };
  private readonly logButton = { "Show the Log": () => this.server.log.show() };

  constructor(
    private readonly context: ExtensionContext,
    private readonly server: Server,
  ) {
    this.wheelFolder = context.asAbsolutePath("dist");
  }

  restart(): Promise<void> {
    return this.inTurn(() => this.launch());
  }

  /** For a command that needs the server. If there is none, the user is told what to do. */
  async ready(): Promise<boolean> {
    await this.turn;
    if (this.server.state === "missing" || this.server.state === "stopped") await this.restart();
    return this.server.state === "running";
  }

  async install(): Promise<void> {
    if (this.server.state === "installing") return;
    await this.inTurn(async () => {
      await this.server.stop();
      this.server.enter("installing");
      await this.launch(await this.installWithProgress());
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    this.turn = this.turn.then(work).catch((error: unknown) => {
      this.server.enter("stopped");
      this.fail("Sergeant did not start.", error, { ...this.settingsButton, ...this.logButton });
    });
    return this.turn;
  }

  private async launch(mayOffer = true): Promise<void> {
    await this.server.stop();
    this.server.enter("starting");
    const surroundings = await this.surroundings();
    const program = await this.find(surroundings);
    if (program) {
      this.server.log.info(`Starting ${program}`);
      await this.server.start(program, surroundings);
      return;
    }
    this.server.enter("missing");
    if (mayOffer) tell("info", OFFER, { Install: () => this.install(), ...this.settingsButton });
  }

  /** A configured program has no fallback: the user must learn that theirs does not work. */
  private async find(surroundings: Surroundings): Promise<string | undefined> {
    if (serverPath()) {
      const program = configuredProgram(serverPath(), surroundings);
      await checkServer(program, surroundings);
      return program;
    }
    const installed = await installedServer(surroundings, this.wheelFolder);
    for (const program of onPath("sergeant-lsp", surroundings).concat(installed ?? [])) {
      try {
        await checkServer(program, surroundings);
        return program;
      } catch (error) {
        this.server.log.warn(reasonOf(error));
      }
    }
    this.server.log.info("No working sergeant-lsp is on PATH, outside the workspace.");
    return undefined;
  }

  /** Whether it succeeded. */
  private installWithProgress(): Thenable<boolean> {
    const title = "Installing Sergeant's server";
    const options = { location: ProgressLocation.Notification, title, cancellable: true };
    return window.withProgress(options, async (_, token) => {
      const abort = new AbortController();
      token.onCancellationRequested(() => abort.abort());
      const log = (text: string) => this.server.log.info(text.trimEnd());
      try {
        await install(await this.surroundings(), this.wheelFolder, log, abort.signal);
        return true;
      } catch (error) {
        const buttons = { "Try Again": () => this.install(), ...this.logButton };
        if (!abort.signal.aborted) this.fail("Sergeant was not installed.", error, buttons);
        return false;
      }
    });
  }

  private async surroundings(): Promise<Surroundings> {
    const storage = this.context.globalStorageUri.fsPath;
    await mkdir(storage, { recursive: true });
    const folders = workspace.workspaceFolders?.map((folder) => folder.uri.fsPath);
    return surroundingsOf(storage, folders ?? []);
  }

  private fail(what: string, error: unknown, buttons: Buttons): void {
    this.server.log.error(`${what} ${reasonOf(error)}`);
    tell("error", `${what} ${reasonOf(error)}`, buttons);
  }
}
