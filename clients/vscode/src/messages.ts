// Notifications, with buttons that act, and what every prompt shares.

import { window } from "vscode";

export type Level = "info" | "warning" | "error";
export type Buttons = Record<string, () => unknown>;

/** For every prompt. When the palette closes, an open report takes the focus back, and late. */
export const STAYS_OPEN = { ignoreFocusOut: true };

/** Gives the title of the button that was pressed, if any. */
export function ask(level: Level, text: string, titles: string[]): Thenable<string | undefined> {
  // A message may quote the project, and a notification would make `[x](command:y)` a live link.
  const inert = text.replaceAll("](", "] (");
  if (level === "error") return window.showErrorMessage(inert, ...titles);
  if (level === "warning") return window.showWarningMessage(inert, ...titles);
  return window.showInformationMessage(inert, ...titles);
}

/** Does not wait, since a notification may never be answered. */
export function tell(level: Level, text: string, buttons: Buttons = {}): void {
  void ask(level, text, Object.keys(buttons)).then((title) =>
    attempt(() => title && buttons[title]?.()),
  );
}

/** Shows a failure as one line. */
export async function attempt<T>(work: () => T): Promise<Awaited<T> | undefined> {
  try {
    return await work();
  } catch (error) {
    tell("error", `Sergeant: ${reasonOf(error)}`);
    return undefined;
  }
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
