// Claude Code asks a person before it writes to these, whatever the allow rules say. Unattended, that is a refusal.

/** It also covers all below such a folder, wherever that lies. Claude Code's own worktrees are the exception. */
const FOLDER =
  /^.*?(?:^|\/)(?:\.claude(?!\/worktrees\/)|\.(?:git|vscode|idea|husky|devcontainer|cargo|yarn|mvn|config\/git))(?=\/|$)/i;
const FILE = /(^|\/)\.(pre-commit-config\.yaml|npmrc|mcp\.json|gitmodules)$/i;

/** The protected folder that a path is in, or null. */
export function findProtectedFolder(path: string): string | null {
  return FOLDER.exec(path)?.[0] ?? null;
}

export function isProtectedFile(path: string): boolean {
  const folder = findProtectedFolder(path);
  const isInsideFolder = folder !== null && folder !== path.replace(/\/$/, "");
  return isInsideFolder || FILE.test(path);
}
