import { locateClaude } from "../agent/claude/locate.ts";
import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { logIn } from "../setup/login.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { print } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const flags = commandLine("login").parse(argv, { from: "user" }).opts<{ config?: string }>();
  const { env } = process;
  const config = loadConfig({ file: flags.config, env, cwd: process.cwd() });
  const paths = pathsFor(env);
  const { signal } = watchForShutdown(stderrLog());
  try {
    await logIn({ claude: locateClaude(config.agent.command, env), paths, env, now: Date.now, signal });
  } catch (error) {
    if (signal.aborted) return 130;
    throw error;
  }
  print(`ralph has a Claude login of its own, in ${paths.claudeLogin}. Yours is untouched.`);
  return 0;
}
