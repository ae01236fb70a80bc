// The activity-bar view: missions, findings by officer, and recent reports.

import { posix } from "node:path";
import * as vscode from "vscode";
import { EventEmitter, languages, ThemeColor, ThemeIcon, window, workspace } from "vscode";
import { tally, VERDICTS } from "./looks";
import { reasonOf } from "./messages";
import type { WhichReport } from "./protocol";
import type { Server } from "./server";
import { here } from "./where";

const MAX_REPORTS = 10;
const REDRAW_MILLISECONDS = 200;
const USUAL_MISSIONS: Record<string, string> = {
  file: "file",
  changes: "git-compare",
  "pull-request": "git-pull-request",
  repository: "repo",
};
/** In the order of DiagnosticSeverity. */
const SEVERITY_ICONS = [
  new ThemeIcon("error", new ThemeColor("problemsErrorIcon.foreground")),
  new ThemeIcon("warning", new ThemeColor("problemsWarningIcon.foreground")),
  new ThemeIcon("info", new ThemeColor("problemsInfoIcon.foreground")),
  new ThemeIcon("lightbulb"),
];

export interface Row extends vscode.TreeItem {
  children?: Row[];
  report?: WhichReport;
}

/** The language client keeps a diagnostic's `data`. */
type Finding = vscode.Diagnostic & { data?: { id?: string; officer?: string } };

export function showViews(server: Server): vscode.Disposable {
  const missions = tree(server, "sergeant.missions", missionRows);
  const findings = tree(server, "sergeant.findings", findingRows);
  const reports = tree(server, "sergeant.reports", reportRows);
  const redrawLists = () => [missions, reports].forEach((it) => it.redraw());
  let last = "";
  return vscode.Disposable.from(
    missions.view,
    findings.view,
    reports.view,
    server.onDidChange(() => {
      const now = [server.state, server.status?.mission?.id, server.status?.mission?.state].join();
      if (now !== last) [missions, findings, reports].forEach((it) => it.redraw());
      last = now;
    }),
    languages.onDidChangeDiagnostics(findings.redraw),
    window.onDidChangeActiveTextEditor(redrawLists),
    // Another window or a terminal may have filed a report, and settings declare missions.
    window.onDidChangeWindowState(redrawLists),
    reports.view.onDidChangeVisibility(reports.redraw),
    workspace.onDidSaveTextDocument(missions.redraw),
  );
}

/** The editor asks for rows only while the view is showing. */
function tree(server: Server, id: string, rowsOf: (server: Server) => Row[] | Promise<Row[]>) {
  const changed = new EventEmitter<undefined>();
  const view: vscode.TreeView<Row> = window.createTreeView<Row>(id, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (row) => row,
      getChildren: async (row) => {
        if (row) return row.children;
        try {
          return server.state === "running" ? await rowsOf(server) : [];
        } catch (error) {
          return [{ label: reasonOf(error), iconPath: new ThemeIcon("info") }];
        }
      },
    },
  });
  let timer: NodeJS.Timeout | undefined;
  const redraw = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      changed.fire(undefined);
    }, REDRAW_MILLISECONDS);
  };
  return { view, redraw };
}

async function missionRows(server: Server): Promise<Row[]> {
  const rows = (await server.execute("sergeant.mission.list", here())).map((mission) => {
    const running = server.runningMission?.mission === mission.name;
    return {
      id: `mission/${mission.name}`,
      label: mission.title,
      description: running ? "running" : undefined,
      tooltip: `${mission.title} (${mission.name})`,
      iconPath: new ThemeIcon(running ? "loading~spin" : (USUAL_MISSIONS[mission.name] ?? "play")),
      command: { title: "Launch", command: "sergeant.launchListedMission", arguments: [mission] },
      usual: Object.hasOwn(USUAL_MISSIONS, mission.name),
    };
  });
  const more: Row = {
    id: "more",
    label: "More missions",
    iconPath: new ThemeIcon("list-unordered"),
    collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
    children: rows.filter((row) => !row.usual),
  };
  return [...rows.filter((row) => row.usual), more];
}

/** What the editor is showing, the most severe first. */
function findingRows(): Row[] {
  const found = languages
    .getDiagnostics()
    .flatMap(([uri, all]) => all.map((finding: Finding) => ({ uri, finding })))
    .filter(({ finding }) => finding.source === "sergeant")
    .sort(
      (a, b) =>
        a.finding.severity - b.finding.severity ||
        a.uri.path.localeCompare(b.uri.path) ||
        a.finding.range.start.compareTo(b.finding.range.start),
    );
  // A finding in another file is also marked at the call that leads to it. List it once.
  const isCall = ({ message }: Finding) => message.includes("This call leads to ");
  const listed = new Set(
    found.filter((it) => !isCall(it.finding)).map((it) => it.finding.data?.id),
  );
  const byOfficer = new Map<string, Row[]>();
  for (const { uri, finding } of found) {
    if (isCall(finding) && listed.has(finding.data?.id)) continue;
    const officer = finding.data?.officer ?? "findings";
    const rows = byOfficer.get(officer) ?? [];
    rows.push(findingRow(uri, finding));
    byOfficer.set(officer, rows);
  }
  return [...byOfficer].map(([officer, children]) => ({
    id: officer,
    label: officer.charAt(0).toUpperCase() + officer.slice(1),
    description: String(children.length),
    collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    children,
  }));
}

function findingRow(uri: vscode.Uri, { code, message, range, severity }: Finding): Row {
  const line = range.start.line + 1;
  const selection = new vscode.Range(range.start, range.start);
  return {
    label: String(typeof code === "object" ? code.value : code),
    description: `${posix.basename(uri.path)}:${line}`,
    tooltip: `${message}\n${workspace.asRelativePath(uri)}:${line}`,
    iconPath: SEVERITY_ICONS[severity],
    command: { title: "Open", command: "vscode.open", arguments: [uri, { selection }] },
  };
}

async function reportRows(server: Server): Promise<Row[]> {
  const where = here();
  const labels = await server.execute("sergeant.report.list", where);
  return labels.slice(0, MAX_REPORTS).map(({ id, mission, started, counts, ...label }) => {
    if (label.problem) return { id, label: id, description: label.problem };
    const verdict = label.verdict ?? "INCOMPLETE";
    const { icon, colour } = VERDICTS[verdict];
    const report = { ...where, id };
    return {
      id,
      label: mission,
      description: `${verdict} · ${when(new Date(started))}`,
      tooltip: [`${verdict}: ${tally(counts)}`, label.scope, id].filter(Boolean).join("\n"),
      iconPath: new ThemeIcon(icon, new ThemeColor(colour)),
      command: { title: "Open", command: "sergeant.openReport", arguments: [report] },
      contextValue: "report",
      report,
    };
  });
}

function when(time: Date): string {
  const today = time.toDateString() === new Date().toDateString();
  const style: Intl.DateTimeFormatOptions = today
    ? { timeStyle: "short" }
    : { month: "short", day: "numeric" };
  return time.toLocaleString(vscode.env.language, style);
}
