import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import { fieldsOf, parseFields, textOf } from "../../system/json-fields.ts";
import { type Environment, pickVariables } from "../../system/program.ts";
import { startProgram } from "../../system/run-program.ts";
import { UserError } from "../../system/user-error.ts";
import type { AgentLogin } from "../api/driver.ts";
import { locateClaude } from "./locate.ts";

const CREDENTIALS = ".credentials.json";
const LARGEST_CREDENTIALS = 1024 * 1024;

const OTHER_CREDENTIALS = /^(ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)$/;

export function findLogin(env: Environment, paths: Paths): AgentLogin {
  const own = paths.claudeLogin;
  if (holdsLogin(own)) {
    return { kind: "own", variables: { CLAUDE_CONFIG_DIR: own }, file: join(own, CREDENTIALS), write: [own] };
  }
  return findPersonsLogin(env, paths);
}

export function findPersonsLogin(env: Environment, paths: Paths): AgentLogin {
  const token = env.CLAUDE_CODE_OAUTH_TOKEN?.trim();
  if (token) return { kind: "token", variables: { CLAUDE_CODE_OAUTH_TOKEN: token }, file: null, write: [] };
  const folder = env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : null;
  const file = join(folder ?? join(paths.home, ".claude"), CREDENTIALS);
  // That one file: with the folder, the agent could plant settings for the owner's own sessions.
  const write = existsSync(file) ? [file] : [];
  return { kind: "owner", variables: folder ? { CLAUDE_CONFIG_DIR: folder } : {}, file, write };
}

/** For redaction and outgoing checks only. Ask again after an attempt: Claude Code may have renewed the tokens. */
export function loginSecrets(login: AgentLogin, env: Environment): string[] {
  const variables = [env.CLAUDE_CODE_OAUTH_TOKEN, env.ANTHROPIC_API_KEY, env.ANTHROPIC_AUTH_TOKEN];
  return [...variables.flatMap((value) => value?.trim() || []), ...(login.file ? readTokens(login.file) : [])];
}

/** False once an agent has put a link or a pipe in place of the file, which it can do in ralph's own folder. */
export function isIntact({ kind, file }: AgentLogin): boolean {
  return kind !== "own" || file === null || (lstatSync(file, { throwIfNoEntry: false })?.isFile() ?? true);
}

function holdsLogin(folder: string): boolean {
  if (process.platform === "darwin" && existsSync(join(folder, ".claude.json"))) return true;
  const file = join(folder, CREDENTIALS);
  return readTokens(file).length > 0 && lstatSync(file).isFile();
}

function readTokens(file: string): string[] {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_CREDENTIALS) return [];
    const { accessToken, refreshToken } = fieldsOf(parseFields(readFileSync(file, "utf8"))?.claudeAiOauth);
    return [accessToken, refreshToken].flatMap((token) => textOf(token) || []);
  } catch {
    return [];
  }
}

export async function signIn({ config, paths, env, signal }: ProcessContext, scratch: string): Promise<void> {
  const command = locateClaude(config.agent.command, env);
  prepareFolder(paths.claudeLogin);
  // Agents can write to the login's folder, so Claude Code takes only the credentials from there, and no hooks.
  const folders = { CLAUDE_CONFIG_DIR: scratch, CLAUDE_SECURESTORAGE_CONFIG_DIR: paths.claudeLogin };
  const inherited = pickVariables(
    env,
    Object.keys(env).filter((name) => !OTHER_CREDENTIALS.test(name)),
  );
  const { code } = await startProgram(
    {
      command,
      args: ["auth", "login", "--claudeai"],
      cwd: scratch,
      env: { ...inherited, ...folders, DISABLE_AUTOUPDATER: "1" },
    },
    // It may have opened the person's browser.
    { input: "terminal", timeoutMs: 30 * 60_000, signal, keepsOrphans: true },
  ).ended;
  // On macOS the login is in the keychain, and this file is the sign of it.
  if (code === 0 && process.platform === "darwin") writeFileSync(clear(paths.claudeLogin, ".claude.json"), "{}\n");
  if (code === 0 && holdsLogin(paths.claudeLogin)) return;
  throw new UserError("Claude Code did not finish signing in.", { hint: "Run: ralph login", exitCode: 1 });
}

/** A link that an agent left in place of the credentials would have them written elsewhere. */
function prepareFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!lstatSync(join(folder, CREDENTIALS), { throwIfNoEntry: false })?.isFile()) clear(folder, CREDENTIALS);
}

function clear(folder: string, name: string): string {
  rmSync(join(folder, name), { recursive: true, force: true });
  return join(folder, name);
}
