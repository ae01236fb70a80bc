// Starts Sergeant's language server, and connects the editor's commands and views to it.

import { commands, type ExtensionContext, Uri, window, workspace } from "vscode";
import { openCenter, refreshCenter, showBesideCenter } from "./center";
import { Launcher } from "./launcher";
import { attempt } from "./messages";
import { cancelMission, launch, pickMission, reviewSelection } from "./missions";
import type { Mission, WhichReport } from "./protocol";
import { copyReport, exportReport, openReport } from "./reports";
import { Server } from "./server";
import { forgetKey, serverPath, setKey } from "./settings";
import { showStatus } from "./status";
import { type Row, showViews } from "./views";

type Handlers = Record<string, (argument: never) => unknown>;

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const log = window.createOutputChannel("Sergeant", { log: true });
  const server = new Server(log, context.secrets, async (params, token, next) =>
    (await showBesideCenter(params)) ? { success: true } : next(params, token),
  );
  const launcher = new Launcher(context, server);
  running = server;
  context.subscriptions.push(log, showStatus(server), showViews(server));
  registerCommands(context, server, launcher);
  follow(context, server, launcher);
  void launcher.restart();
}

export function deactivate(): Promise<void> | undefined {
  return running?.stop();
}

/** Their ids differ from the server's commands, which the language client registers itself. */
function registerCommands(context: ExtensionContext, server: Server, launcher: Launcher): void {
  const icon = Uri.joinPath(context.extensionUri, "media", "icon.png");
  const needingServer: Handlers = {
    reviewFile: () => launch(server, { name: "file", scope: "file" }),
    reviewSelection: () => reviewSelection(server),
    reviewChanges: () => launch(server, { name: "changes", scope: "changes" }),
    reviewPullRequest: () => launch(server, { name: "pull-request", scope: "changes" }),
    reviewWorkspace: () => launch(server, { name: "repository", scope: "repository" }),
    launchMission: () => pickMission(server),
    launchListedMission: (mission: Mission) => launch(server, mission),
    openReport: (which?: WhichReport) => openReport(server, which),
    copyReport: () => copyReport(server),
    copyListedReport: (row: Row) => copyReport(server, row.report),
    exportReport: () => exportReport(server),
    exportListedReport: (row: Row) => exportReport(server, row.report),
    openCommandCenter: () => openCenter(server, icon),
  };
  const others: Handlers = {
    cancelMission: () => cancelMission(server),
    setKey: () => setKey(context.secrets),
    forgetKey: () => forgetKey(context.secrets),
    install: () => launcher.install(),
    restart: () => launcher.restart(),
    showLog: () => server.log.show(),
  };
  for (const [name, handler] of Object.entries({ ...needingServer, ...others })) {
    const command = async (argument: never) => {
      if (name in others || (await launcher.ready())) await attempt(() => handler(argument));
    };
    context.subscriptions.push(commands.registerCommand(`sergeant.${name}`, command));
  }
}

function follow(context: ExtensionContext, server: Server, launcher: Launcher): void {
  const sendSettings = () => attempt(() => server.sendSettings());
  const redrawCenter = () => attempt(() => refreshCenter(server));
  let program = serverPath();
  let last = { state: "", busy: false };
  context.subscriptions.push(
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("sergeant.llm")) void sendSettings();
      if (program !== serverPath()) void launcher.restart();
      program = serverPath();
    }),
    workspace.onDidChangeWorkspaceFolders(sendSettings),
    context.secrets.onDidChange(sendSettings),
    window.onDidChangeActiveColorTheme(redrawCenter),
    server.onDidChange(() => {
      const now = { state: server.state, busy: !!server.runningMission };
      if (now.state !== last.state) {
        void commands.executeCommand("setContext", "sergeant.state", now.state);
        void redrawCenter();
      }
      if (now.busy !== last.busy) {
        void commands.executeCommand("setContext", "sergeant.missionRunning", now.busy);
      }
      last = now;
    }),
  );
}
