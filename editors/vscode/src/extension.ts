// Starts `kubectl-karp lsp`. All else is the server's work.
import { window, workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

// By name, since a file's language depends on which other extensions are installed.
const FILES = "**/*.{yaml,yml,tpl,tftpl,tmpl,gotmpl,j2,tf,tofu,tfvars,hcl}";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const command = workspace.getConfiguration("karp").get<string>("path", "kubectl-karp");
  const documentSelector = [{ scheme: "file", pattern: FILES }];
  client = new LanguageClient("karp", "kubectl karp", { command, args: ["lsp"] }, { documentSelector });
  try {
    await client.start();
  } catch {
    client = undefined;
    void window.showErrorMessage("kubectl-karp did not start. Put it on PATH, or give its path in the setting karp.path.");
  }
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
