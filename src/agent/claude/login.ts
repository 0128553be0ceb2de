import { existsSync, lstatSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { AgentConfig } from "../../config/config.ts";
import type { ProcessContext } from "../../config/context.ts";
import type { Paths } from "../../config/paths.ts";
import { type Fields, fieldsOf, numberOf, parseFields, textOf } from "../../system/json-fields.ts";
import { type Environment, pickVariables } from "../../system/program.ts";
import { startProgram } from "../../system/run-program.ts";
import { UserError } from "../../system/user-error.ts";
import type { AgentContext, AgentLogin } from "../api/driver.ts";
import type { LoginEnd } from "../api/login-end.ts";
import { locateClaude } from "./locate.ts";

const CREDENTIALS = ".credentials.json";
/** Claude Code writes this into its config folder whenever it runs there. */
const STATE_FILE = ".claude.json";
const LARGEST_CREDENTIALS = 1024 * 1024;

const OTHER_CREDENTIALS = /^(ANTHROPIC_API_KEY|ANTHROPIC_AUTH_TOKEN|CLAUDE_CODE_OAUTH_TOKEN)$/;

export function findLogin(env: Environment, paths: Paths): AgentLogin {
  const own = paths.claudeLogin;
  if (hasOwnLoginFiles(own)) {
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

/** When the login ends. It is read from the credentials file, as `claude auth status` does, so no program is started. */
export function readLoginEnd(
  configs: AgentConfig[],
  { env, paths }: Pick<AgentContext, "env" | "paths">,
): LoginEnd | null {
  const { file } = findLogin(env, paths);
  const isUsed = configs.some((config) => config.billing === "subscription" && !config.env.CLAUDE_CODE_OAUTH_TOKEN);
  if (!file || !isUsed) return null;
  const { accessToken, refreshToken, refreshTokenExpiresAt } = readStoredLogin(file);
  // When a renewal is refused, Claude Code keeps the file and blanks both tokens.
  if (accessToken === "" && refreshToken === "") return { kind: "expired" };
  const at = numberOf(refreshTokenExpiresAt);
  return at ? { kind: "dated", at } : null;
}

/**
 * Returns a function that tells whether the stored tokens are unchanged since this call. It is always false for a session
 * that has a key or a token in its `variables`.
 */
export function watchTokens({ file }: AgentLogin, variables: Environment = {}): () => boolean {
  const hasOther = Object.entries(variables).some(([name, value]) => value && OTHER_CREDENTIALS.test(name));
  if (!file || hasOther) return () => false;
  const before = readTokens(file).join();
  return () => before !== "" && readTokens(file).join() === before;
}

/** A login that has expired, or was damaged or deleted, is still ralph's. The owner's own must not take its place unasked. */
function hasOwnLoginFiles(folder: string): boolean {
  return [CREDENTIALS, STATE_FILE].some((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }));
}

function readTokens(file: string): string[] {
  const { accessToken, refreshToken } = readStoredLogin(file);
  return [accessToken, refreshToken].flatMap((token) => textOf(token) || []);
}

/** Empty if the file cannot be read. */
function readStoredLogin(file: string): Fields {
  try {
    const stats = statSync(file);
    if (!stats.isFile() || stats.size > LARGEST_CREDENTIALS) return {};
    return fieldsOf(parseFields(readFileSync(file, "utf8"))?.claudeAiOauth);
  } catch {
    return {};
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
  if (code === 0 && process.platform === "darwin") return writeFileSync(clear(paths.claudeLogin, STATE_FILE), "{}\n");
  if (code === 0 && readTokens(join(paths.claudeLogin, CREDENTIALS)).length > 0) return;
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
