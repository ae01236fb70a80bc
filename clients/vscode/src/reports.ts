// Opening, copying and exporting a report. With no id, each means the last one.

import { homedir } from "node:os";
import { env, Uri, ViewColumn, type WebviewPanel, window, workspace } from "vscode";
import { theme } from "./looks";
import { STAYS_OPEN, tell } from "./messages";
import type { WhichReport } from "./protocol";
import type { Server } from "./server";

const FORMATS = [
  { label: "Markdown", format: "markdown", ending: "md" },
  { label: "HTML", format: "html", ending: "html" },
  { label: "JSON", format: "json", ending: "json" },
  { label: "SARIF", format: "sarif", ending: "sarif" },
  { label: "Text", format: "text", ending: "txt" },
];

let panel: WebviewPanel | undefined;

export async function openReport(server: Server, which: WhichReport = {}): Promise<void> {
  const { id, mission } = await identify(server, which);
  const html = await rendered(server, { uri: which.uri, id }, "html");
  if (!panel) {
    // A report quotes reviewed code, so it gets no scripts and no files.
    const options = { localResourceRoots: [], enableFindWidget: true };
    panel = window.createWebviewPanel("sergeant.report", "", ViewColumn.Active, options);
    panel.onDidDispose(() => (panel = undefined));
  }
  panel.title = `Report: ${mission}`;
  panel.webview.html = html.replace("<html", `<html data-theme="${theme()}"`);
  panel.reveal();
}

export async function copyReport(server: Server, which: WhichReport = {}): Promise<void> {
  await env.clipboard.writeText(await rendered(server, which, "markdown"));
  tell("info", "Sergeant copied the report, as Markdown.");
}

export async function exportReport(server: Server, which: WhichReport = {}): Promise<void> {
  const { id, mission } = await identify(server, which);
  const options = { title: "Export the report as", ...STAYS_OPEN };
  const chosen = await window.showQuickPick(FORMATS, options);
  if (!chosen) return;
  const folder = workspace.workspaceFolders?.[0]?.uri ?? Uri.file(homedir());
  const name = `sergeant-${mission.replace(/[^\w-]/g, "-")}.${chosen.ending}`;
  const file = await window.showSaveDialog({
    defaultUri: Uri.joinPath(folder, name),
    filters: { [chosen.label]: [chosen.ending] },
  });
  if (!file) return;
  // The editor writes it: in a remote window, the user may have chosen their own machine.
  const text = await rendered(server, { uri: which.uri, id }, chosen.format);
  await workspace.fs.writeFile(file, Buffer.from(text));
  tell("info", `Sergeant exported the report to ${workspace.asRelativePath(file)}.`);
}

async function identify(server: Server, { uri, id }: WhichReport) {
  const report = await server.execute("sergeant.report.get", { uri, id, format: "json" });
  return report as { id: string; mission: string };
}

async function rendered(server: Server, { uri, id }: WhichReport, format: string) {
  const report = await server.execute("sergeant.report.get", { uri, id, format });
  return typeof report === "string" ? report : `${JSON.stringify(report, null, 2)}\n`;
}
