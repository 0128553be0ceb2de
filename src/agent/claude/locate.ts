import { join } from "node:path";
import { type Environment, findProgram } from "../../system/program.ts";
import { runProgram } from "../../system/run-program.ts";
import { UserError } from "../../system/user-error.ts";
import { oneLine, truncate } from "../../text/plain-text.ts";
import { basicVariables } from "./control-call.ts";

/** The first version with `--permission-prompts`. Never go below 2.1.248: before that, `@~/file` in an issue sent the file to the model. */
const OLDEST_VERSION = "2.1.259";

/** Unless its install script is allowed, npm 12 leaves a placeholder in place of the program. */
const INSTALL =
  "Install it (npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code), " +
  "or set agent.command to its path.";

/** The absolute path of Claude Code. Its installer's own folder is tried too, since a systemd unit's PATH lacks it. */
export function locateClaude(command: string, env: Environment): string {
  const installed = env.HOME && join(env.HOME, ".local/bin");
  const path = findProgram(command, env.PATH) ?? findProgram(command, installed);
  if (path) return path;
  const problem = command.includes("/") ? "is not an executable file" : "is not on PATH";
  throw new UserError(`Claude Code was not found: ${command} ${problem}.`, { hint: INSTALL });
}

/** Such as "2.1.358". */
export async function readClaudeVersion(claude: string, env: Environment, signal?: AbortSignal): Promise<string> {
  const program = { command: claude, args: ["--version"], cwd: "/", env: basicVariables(env) };
  const { code, stdout, description } = await runProgram(program, { timeoutMs: 30_000, signal });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (code === 0 && version) return version;
  const problem = code === 0 ? "printed no version." : truncate(oneLine(description), 300);
  throw new UserError(`${claude} does not work as Claude Code: with --version, it ${problem}`, { hint: INSTALL });
}

export function checkClaudeVersion(version: string): void {
  if (version.localeCompare(OLDEST_VERSION, "en", { numeric: true }) >= 0) return;
  throw new UserError(`Claude Code ${version} is too old: ralph needs ${OLDEST_VERSION} or later.`, {
    hint: "Run: claude update",
  });
}
