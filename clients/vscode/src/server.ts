// The connection to the language server, and what it last said.

import { commands, EventEmitter, type LogOutputChannel, type SecretStorage, window } from "vscode";
import * as lsp from "vscode-languageclient/node";
import { ask, attempt, type Level, STAYS_OPEN, tell } from "./messages";
import type { Surroundings } from "./programs";
import type { Commands, Status } from "./protocol";
import { section, sectionWithKey } from "./settings";

export const SCHEMES = ["file", "untitled"];
const MAX_RESTARTS = 3;
const MAX_BUTTONS = 3;
const MAX_STOP_MILLISECONDS = 5000;
const MISSION_DONE = /^Sergeant's .+ mission: (PASS|NEEDS WORK|BLOCK|INCOMPLETE)/;

/** The server's ways round other editors' limits, and the commands that replace them here. */
const REPLACED: Record<string, string> = {
  "sergeant.mission.pick": "sergeant.launchMission",
  "sergeant.commandCenter.browse": "sergeant.openCommandCenter",
};

export type State = "starting" | "installing" | "running" | "missing" | "stopped";

export class Server {
  state: State = "starting";
  status: Status | undefined;
  progress: { message?: string; percentage?: number } = {};
  private client: lsp.LanguageClient | undefined;
  private readonly changed = new EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    readonly log: LogOutputChannel,
    private readonly secrets: SecretStorage,
    private readonly showDocument: NonNullable<lsp.WindowMiddleware["showDocument"]>,
  ) {}

  get runningMission(): Status["mission"] {
    return this.status?.mission?.state === "running" ? this.status.mission : null;
  }

  enter(state: State): void {
    this.state = state;
    if (state !== "running") this.status = undefined;
    this.changed.fire();
  }

  async start(program: string, { cwd, env }: Surroundings): Promise<void> {
    const executable = { command: program, options: { cwd, env } };
    const client = new lsp.LanguageClient("sergeant", "Sergeant", executable, {
      documentSelector: SCHEMES.map((scheme) => ({ scheme })),
      initializationOptions: () => ({ client: "vscode", ...section() }),
      initializationFailedHandler: () => false,
      outputChannel: this.log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
      errorHandler: this.crashHandler(),
      middleware: this.middleware(),
    });
    this.client = client;
    client.onDidChangeState(({ newState }) => {
      if (this.client !== client) return;
      if (newState === lsp.State.Running) this.enter("running");
      else this.enter(newState === lsp.State.Starting ? "starting" : "stopped");
    });
    client.onNotification("sergeant/status", (status: Status) => {
      if (status.mission?.id !== this.status?.mission?.id) this.progress = {};
      this.status = status;
      this.changed.fire();
    });
    client.onNotification(lsp.ShowMessageNotification.type, (it) => this.showMessage(it));
    client.onRequest(lsp.ShowMessageRequest.type, choose);
    await client.start();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose(MAX_STOP_MILLISECONDS).catch((error: unknown) => {
      this.log.warn(String(error));
    });
  }

  execute<Name extends keyof Commands>(name: Name, argument: Commands[Name][0]) {
    return this.send(name, [argument]) as Promise<Commands[Name][1]>;
  }

  /** A stricter policy applies at once. The server then asks for the section with its key. */
  async sendSettings(): Promise<void> {
    if (this.state !== "running") return;
    const settings = { sergeant: section() };
    await this.client?.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings });
  }

  private async send(command: string, args: unknown[]): Promise<unknown> {
    if (!this.client || this.state !== "running") throw new Error("The server is not running.");
    return this.client.sendRequest(lsp.ExecuteCommandRequest.type, { command, arguments: args });
  }

  private middleware(): lsp.Middleware {
    return {
      window: { showDocument: this.showDocument },
      workspace: {
        configuration: ({ items }) =>
          Promise.all(
            items.map(async (it) =>
              it.section === "sergeant" ? await sectionWithKey(this.secrets) : null,
            ),
          ),
      },
      executeCommand: (command, args: unknown[]) => {
        const replacement = REPLACED[command];
        if (replacement) return commands.executeCommand(replacement);
        if (command !== "sergeant.report.pick") return attempt(() => this.send(command, args));
        return commands.executeCommand("sergeant.reports.focus");
      },
      // A mission's progress goes in Sergeant's own status item, not in a second one beside it.
      handleWorkDoneProgress: (token, step, next) => {
        if (step.kind === "end" || token !== this.status?.mission?.id) {
          next(token, step);
          return;
        }
        this.progress = step;
        this.changed.fire();
      },
    };
  }

  /** A server that has run is restarted a few times. One that never started would fail again. */
  private crashHandler(): lsp.ErrorHandler {
    let restarts = 0;
    return {
      error: () => ({ action: lsp.ErrorAction.Continue, handled: true }),
      closed: () => {
        if (this.state === "running" && restarts++ < MAX_RESTARTS) {
          return { action: lsp.CloseAction.Restart, handled: true };
        }
        if (restarts > 0) {
          tell("error", "Sergeant's server keeps stopping, so nothing is being reviewed.", {
            "Show the Log": () => this.log.show(),
            Restart: () => commands.executeCommand("sergeant.restart"),
          });
        }
        return { action: lsp.CloseAction.DoNotRestart, handled: true };
      },
    };
  }

  private showMessage({ type, message }: lsp.ShowMessageParams): void {
    const id = MISSION_DONE.test(message) && this.status?.mission?.id;
    const open = () => commands.executeCommand("sergeant.openReport", { id });
    tell(levelOf(type), message, id ? { "Open Report": open } : {});
  }
}

async function choose({ type, message, actions = [] }: lsp.ShowMessageRequestParams) {
  const titles = actions.map((action) => action.title);
  const chosen = await (titles.length > MAX_BUTTONS
    ? window.showQuickPick(titles, { title: message, ...STAYS_OPEN })
    : ask(levelOf(type), message, titles));
  return actions.find((action) => action.title === chosen) ?? null;
}

function levelOf(type: lsp.MessageType): Level {
  if (type === lsp.MessageType.Error) return "error";
  return type === lsp.MessageType.Warning ? "warning" : "info";
}
