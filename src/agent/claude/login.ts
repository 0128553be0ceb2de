import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Paths } from "../../config/paths.ts";
import { fieldsOf, parseFields, textOf } from "../../system/json-fields.ts";
import type { Environment } from "../../system/program.ts";

export interface Login {
  /** ralph's own, a token in the environment, or the owner's (who may not be logged in at all). */
  kind: "own" | "token" | "owner";
  /** The variables that make Claude Code use it. */
  variables: Record<string, string>;
  /** Where Claude Code stores it, unless that is the macOS keychain. */
  file: string | null;
  /** What the sandbox must bind read-write, so that Claude Code can renew it. */
  write: string[];
}

const CREDENTIALS = ".credentials.json";
const LARGEST_CREDENTIALS = 1024 * 1024;

export function findLogin(env: Environment, paths: Paths): Login {
  const own = paths.claudeLogin;
  if (holdsLogin(own)) {
    return { kind: "own", variables: { CLAUDE_CONFIG_DIR: own }, file: join(own, CREDENTIALS), write: [own] };
  }
  const token = env.CLAUDE_CODE_OAUTH_TOKEN?.trim();
  if (token) return { kind: "token", variables: { CLAUDE_CODE_OAUTH_TOKEN: token }, file: null, write: [] };
  const folder = env.CLAUDE_CONFIG_DIR ? resolve(env.CLAUDE_CONFIG_DIR) : null;
  const file = join(folder ?? join(paths.home, ".claude"), CREDENTIALS);
  // That one file: with the folder, the agent could plant settings for the owner's own sessions.
  const write = existsSync(file) ? [file] : [];
  return { kind: "owner", variables: folder ? { CLAUDE_CONFIG_DIR: folder } : {}, file, write };
}

/** For redaction and outgoing checks only. Ask again after an attempt: Claude Code may have renewed the tokens. */
export function loginSecrets(login: Login, env: Environment): string[] {
  const variables = [env.CLAUDE_CODE_OAUTH_TOKEN, env.ANTHROPIC_API_KEY, env.ANTHROPIC_AUTH_TOKEN];
  return [...variables.flatMap((value) => value?.trim() || []), ...(login.file ? readTokens(login.file) : [])];
}

/** False once an agent has put a link or a pipe in place of the file, which it can do in ralph's own folder. */
export function isIntact({ kind, file }: Login): boolean {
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
