// The Command Center's pages, which the server serves, framed in a panel.

import { randomUUID } from "node:crypto";
import { env, Range, Uri, ViewColumn, type WebviewPanel, window } from "vscode";
import type { ShowDocumentParams } from "vscode-languageclient/node";
import { theme } from "./looks";
import { attempt } from "./messages";
import type { CenterRequest, Where } from "./protocol";
import type { Server } from "./server";
import { chooseWhere } from "./where";

const OPEN = "sergeant.commandCenter.open";

interface Shown {
  panel: WebviewPanel;
  request: CenterRequest;
  address: URL;
}

let shown: Shown | undefined;

export async function openCenter(server: Server, icon: Uri): Promise<void> {
  const where = await chooseWhere();
  if (!where) return;
  const page = await locate(server, where);
  if (shown?.address.href !== page.address.href) {
    draw({ ...page, panel: shown?.panel ?? createPanel(server, icon) });
  }
  shown?.panel.reveal();
}

/** After a restart, which ends its address, or a change of theme. */
export async function refreshCenter(server: Server): Promise<void> {
  if (!shown || server.state !== "running") return;
  const { panel, request } = shown;
  const page = await locate(server, request);
  if (shown.panel === panel && shown.address.href !== page.address.href) draw({ ...page, panel });
}

/** Opens a place that was clicked in the Command Center without covering it. */
export async function showBesideCenter({
  uri,
  external,
  takeFocus,
  selection,
}: ShowDocumentParams) {
  const taken = shown?.panel.visible && shown.panel.viewColumn;
  if (external || !taken) return false;
  const free = window.tabGroups.all.find((group) => group.viewColumn !== taken);
  const { start, end } = selection ?? {};
  await window.showTextDocument(Uri.parse(uri), {
    viewColumn: free?.viewColumn ?? ViewColumn.Beside,
    preserveFocus: !takeFocus,
    selection: start && end && new Range(start.line, start.character, end.line, end.character),
  });
  return true;
}

/** In a remote window or a browser, the server's loopback port is reached through a forwarder. */
async function locate(server: Server, { uri }: Where): Promise<Omit<Shown, "panel">> {
  const request = { uri, theme: theme() };
  const local = new URL((await server.execute(OPEN, request)).url);
  const forwarded = await env.asExternalUri(Uri.parse(local.origin));
  const address = new URL(forwarded.toString(true));
  // The pages' links are relative. A Uri would escape the query's = and &.
  address.pathname = address.pathname.replace(/\/?$/, local.pathname);
  for (const [name, value] of local.searchParams) address.searchParams.set(name, value);
  return { request: { ...request, origin: address.origin }, address };
}

function createPanel(server: Server, icon: Uri): WebviewPanel {
  const panel = window.createWebviewPanel("sergeant.center", "Command Center", ViewColumn.Active, {
    enableScripts: true,
    retainContextWhenHidden: true,
    localResourceRoots: [],
  });
  panel.iconPath = icon;
  panel.onDidDispose(() => (shown = undefined));
  panel.webview.onDidReceiveMessage((origins: string[]) =>
    attempt(async () => {
      if (!shown) return;
      const { request, address } = shown;
      const ancestors = origins.filter((origin) => /^https?:/.test(origin));
      await server.execute(OPEN, { ...request, ancestors });
      await panel.webview.postMessage(address.href);
    }),
  );
  return panel;
}

/** The server lets only known origins frame its pages, and only the webview can tell its own. */
function draw(next: Shown): void {
  shown = next;
  const nonce = randomUUID();
  const policy = `default-src 'none'; frame-src ${next.address.origin}; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'`;
  next.panel.webview.html = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<style nonce="${nonce}">iframe { position: fixed; inset: 0; width: 100%; height: 100%; border: 0 }</style>
</head>
<body>
<iframe title="Command Center" allow="clipboard-write"></iframe>
<script nonce="${nonce}">
const frame = document.querySelector("iframe");
addEventListener("message", ({ data, source }) => {
  if (source !== frame.contentWindow) frame.src = data;
});
addEventListener("focus", () => frame.focus());
acquireVsCodeApi().postMessage([origin, ...(location.ancestorOrigins ?? [])]);
</script>
</body>
</html>`;
}
