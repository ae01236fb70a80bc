// The status-bar item: the live verdict, or the mission's progress.

import { type Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { tally, VERDICTS } from "./looks";
import type { Server, State } from "./server";

const NOT_RUNNING: Record<Exclude<State, "running">, [text: string, tooltip: string]> = {
  starting: ["$(loading~spin) Sergeant", "Starting the server"],
  installing: ["$(loading~spin) Sergeant: installing", "Installing the server"],
  missing: ["$(cloud-download) Sergeant: not installed", "Click to install the server"],
  stopped: ["$(debug-disconnect) Sergeant: stopped", "Nothing is being reviewed"],
};

export function showStatus(server: Server): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Left);
  item.name = "Sergeant";
  item.command = "workbench.view.extension.sergeant";
  server.onDidChange(() => {
    [item.text, item.tooltip] = describe(server);
    const blocked = server.status?.verdict === "BLOCK" && !server.runningMission;
    item.backgroundColor = blocked ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    item.show();
  });
  return item;
}

function describe({ state, status, progress, runningMission }: Server): [string, string] {
  if (state !== "running") return NOT_RUNNING[state];
  if (runningMission) {
    const percent = progress.percentage ? ` ${progress.percentage}%` : "";
    const text = `$(loading~spin) Sergeant: ${runningMission.mission} mission${percent}`;
    return [text, progress.message ?? "The mission is running"];
  }
  const verdict = status?.verdict;
  const { icon } = VERDICTS[verdict ?? "INCOMPLETE"];
  const lines = [
    verdict ? `Live verdict: ${tally(status.counts)}` : "The live review is not complete",
    status?.route?.detail,
  ];
  return [`$(${icon}) Sergeant: ${verdict ?? "no verdict"}`, lines.filter(Boolean).join("\n")];
}
