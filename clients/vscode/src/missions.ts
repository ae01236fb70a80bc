// The commands that launch and cancel missions.

import { type Position, type TextEditor, window } from "vscode";
import { STAYS_OPEN, tell } from "./messages";
import type { Mission, MissionRequest } from "./protocol";
import { SCHEMES, type Server } from "./server";
import { chooseWhere } from "./where";

export async function launch(server: Server, mission: Pick<Mission, "name" | "scope">) {
  const where = mission.scope === "file" ? fileOf(activeEditor()) : await chooseWhere();
  if (where) await start(server, { mission: mission.name, ...where });
}

export async function pickMission(server: Server): Promise<void> {
  const where = await chooseWhere();
  if (!where) return;
  const items = (await server.execute("sergeant.mission.list", where)).map((mission) => ({
    label: mission.title,
    description: mission.name,
    mission,
  }));
  const options = { title: "Launch a mission", matchOnDescription: true, ...STAYS_OPEN };
  const chosen = (await window.showQuickPick(items, options))?.mission;
  if (!chosen) return;
  const subject = chosen.scope === "file" ? fileOf(activeEditor()) : where;
  await start(server, { mission: chosen.name, ...subject });
}

export async function reviewSelection(server: Server): Promise<void> {
  const editor = activeEditor();
  if (editor.selection.isEmpty) throw new Error("Select the lines to review first.");
  const plain = ({ line, character }: Position) => ({ line, character });
  const range = { start: plain(editor.selection.start), end: plain(editor.selection.end) };
  await start(server, { mission: "file", ...fileOf(editor), range });
}

export async function cancelMission(server: Server): Promise<void> {
  const running = server.runningMission;
  if (running) await server.execute("sergeant.mission.cancel", { id: running.id });
  else tell("info", "Sergeant has no mission running in this window.");
}

async function start(server: Server, request: MissionRequest): Promise<void> {
  if (request.mission === "pull-request") {
    const answer = await window.showInputBox({
      title: "Review a pull request",
      placeHolder: "Its URL, or owner/repo#123",
      ...STAYS_OPEN,
    });
    request.pr = answer?.trim();
    if (!request.pr) return;
  }
  await server.execute("sergeant.mission.start", request);
}

/** Focus may be in the log or in a report, with the code still in view. */
function activeEditor(): TextEditor {
  const editor = [window.activeTextEditor, ...window.visibleTextEditors].find(
    (it) => it && SCHEMES.includes(it.document.uri.scheme),
  );
  if (!editor) throw new Error("Open the file to review first.");
  return editor;
}

function fileOf(editor: TextEditor): { uri: string } {
  return { uri: editor.document.uri.toString() };
}
