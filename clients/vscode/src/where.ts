// Which project a command or a view is about.

import { type TextEditor, window, workspace } from "vscode";
import { STAYS_OPEN } from "./messages";
import type { Where } from "./protocol";

function inWorkspace(editor: TextEditor | undefined): editor is TextEditor {
  const document = editor?.document;
  return document?.uri.scheme === "file" && !!workspace.getWorkspaceFolder(document.uri);
}

/** The file in view, since one folder may hold several repositories; else the first folder. */
export function here(): Where {
  const editor = [window.activeTextEditor, ...window.visibleTextEditors].find(inWorkspace);
  return { uri: (editor?.document ?? workspace.workspaceFolders?.[0])?.uri.toString() };
}

/** Asks if there are several folders and no file says which. Undefined if the user backs out. */
export async function chooseWhere(): Promise<Where | undefined> {
  const several = (workspace.workspaceFolders?.length ?? 0) > 1;
  if (!several || inWorkspace(window.activeTextEditor)) return here();
  const folder = await window.showWorkspaceFolderPick(STAYS_OPEN);
  return folder && { uri: folder.uri.toString() };
}
