// The `sergeant` section as the server gets it, and the key in the editor's secret storage.

import { commands, type SecretStorage, window, workspace } from "vscode";
import { STAYS_OPEN, tell } from "./messages";

type ModelSettings = Record<string, unknown>;

/** Neither a workspace's value nor a default, which would mask the environment and config file. */
function usersOwn(name: string): unknown {
  return workspace.getConfiguration("sergeant").inspect(name)?.globalValue;
}

export function serverPath(): string {
  const value = usersOwn("serverPath");
  return typeof value === "string" ? value.trim() : "";
}

/** Without the key. All that a workspace can do is turn the model off. */
export function section(): { llm: ModelSettings } {
  const llm = { ...(usersOwn("llm") as ModelSettings | undefined) };
  const scopes = [null, ...(workspace.workspaceFolders ?? [])];
  const policies = scopes.map((it) => workspace.getConfiguration("sergeant", it).get("llm.policy"));
  return { llm: policies.includes("disabled") ? { ...llm, policy: "disabled" } : llm };
}

export async function sectionWithKey(secrets: SecretStorage): Promise<{ llm: ModelSettings }> {
  const endpoint = endpointOf(section().llm);
  const apiKey = endpoint && (await secrets.get(endpoint));
  // Unlocking a keychain can take long enough for the settings to change.
  const { llm } = section();
  return { llm: apiKey && endpointOf(llm) === endpoint ? { ...llm, apiKey } : llm };
}

/** A key is stored under its endpoint, so that it never follows the settings to another. */
function endpointOf({ baseUrl, provider }: ModelSettings): string | undefined {
  const url = typeof baseUrl === "string" && baseUrl.trim().replace(/\/+$/, "");
  return url || ["ollama", "lm-studio", "fcc"].find((name) => name === provider);
}

function endpointForKey(): string | undefined {
  const endpoint = endpointOf(section().llm);
  if (!endpoint) {
    tell("warning", "Sergeant keeps a key for one endpoint. Set its base URL or provider first.", {
      "Open Settings": () => openSettings("sergeant.llm"),
    });
  }
  return endpoint;
}

export async function setKey(secrets: SecretStorage): Promise<void> {
  const endpoint = endpointForKey();
  if (!endpoint) return;
  const key = await window.showInputBox({
    title: `The key for ${endpoint}`,
    prompt: "It is kept in the editor's secret storage, and sent to no other endpoint.",
    password: true,
    ...STAYS_OPEN,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : "A key is ASCII, with no spaces.",
  });
  if (!key?.trim()) return;
  await secrets.store(endpoint, key.trim());
  tell("info", `Sergeant stored the key for ${endpoint}.`);
}

export async function forgetKey(secrets: SecretStorage): Promise<void> {
  const endpoint = endpointForKey();
  if (!endpoint) return;
  await secrets.delete(endpoint);
  tell("info", `Sergeant has no stored key for ${endpoint} now.`);
}

export function openSettings(query: string): Thenable<unknown> {
  return commands.executeCommand("workbench.action.openSettings", query);
}
