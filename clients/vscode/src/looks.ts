// How verdicts and counts are shown.

import { ColorThemeKind, window } from "vscode";
import type { Counts, Verdict } from "./protocol";

export const VERDICTS: Record<Verdict | "INCOMPLETE", { icon: string; colour: string }> = {
  PASS: { icon: "pass", colour: "testing.iconPassed" },
  "NEEDS WORK": { icon: "warning", colour: "problemsWarningIcon.foreground" },
  BLOCK: { icon: "error", colour: "problemsErrorIcon.foreground" },
  INCOMPLETE: { icon: "circle-large-outline", colour: "descriptionForeground" },
};

/** Such as "2 critical, 1 high". */
export function tally(counts: Counts): string {
  const found = Object.entries(counts).filter(([, count]) => count > 0);
  return found.map(([severity, count]) => `${count} ${severity}`).join(", ") || "no findings";
}

export function theme(): "light" | "dark" {
  const { kind } = window.activeColorTheme;
  const light = kind === ColorThemeKind.Light || kind === ColorThemeKind.HighContrastLight;
  return light ? "light" : "dark";
}
