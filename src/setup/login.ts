import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { findLogin } from "../agent/claude/login.ts";
import type { Paths } from "../config/paths.ts";
import { openExistingStore } from "../store/database.ts";
import type { Environment } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";
import { forgetTrouble } from "../usage/gate.ts";
import { withScratch } from "./scratch.ts";

const TIMEOUT_MS = 30 * 60_000;
const OTHER_CREDENTIALS = /^(ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)$/;

export interface LoginRequest {
  claude: string;
  paths: Paths;
  env: Environment;
  now: () => number;
  signal: AbortSignal;
}

/** Has Claude Code sign in, in this terminal, and keep the result in ralph's own folder. */
export async function logIn({ claude, paths, env, now, signal }: LoginRequest): Promise<void> {
  const result = await withScratch(paths, (scratch) => {
    prepareFolder(paths.claudeLogin);
    // Agents can write to the login's folder, so Claude Code takes only the credentials from there, and no hooks.
    mkdirSync(scratch.workspaces);
    const folders = { CLAUDE_CONFIG_DIR: scratch.workspaces, CLAUDE_SECURESTORAGE_CONFIG_DIR: paths.claudeLogin };
    const inherited = Object.entries(env).filter(([name]) => !OTHER_CREDENTIALS.test(name));
    return execa(claude, ["auth", "login", "--claudeai"], {
      cwd: scratch.workspaces,
      env: { ...Object.fromEntries(inherited), ...folders, DISABLE_AUTOUPDATER: "1" },
      ...{ extendEnv: false, stdio: "inherit", reject: false, timeout: TIMEOUT_MS, cancelSignal: signal },
    });
  });
  // On macOS the login is in the keychain, and this file is the sign of it.
  if (!result.failed && process.platform === "darwin") writeFileSync(clear(paths.claudeLogin, ".claude.json"), "{}\n");
  if (result.failed || findLogin(env, paths).kind !== "own") {
    throw new UserError("Claude Code did not finish signing in.", { hint: "Run: ralph login", exitCode: 1 });
  }
  const store = openExistingStore(paths, now());
  if (store) forgetTrouble(store);
  store?.close();
}

/** A link that an agent left in place of the credentials would have them written elsewhere. */
function prepareFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const name = ".credentials.json";
  if (!lstatSync(join(folder, name), { throwIfNoEntry: false })?.isFile()) clear(folder, name);
}

function clear(folder: string, name: string): string {
  rmSync(join(folder, name), { recursive: true, force: true });
  return join(folder, name);
}
