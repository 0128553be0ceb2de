import { type Check, hasFailure, renderCheck } from "../setup/check.ts";
import { CONFIG_CHECK, runDoctor } from "../setup/doctor/doctor.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { hasColour, print, printJson, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("doctor")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--deep", "also run each repo's setup and verify in a real workspace, with no model")
    .option("--json", "print the checks as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; deep?: boolean; json?: boolean }>();
  const source = { file: flags.config, repos: command.args, env: process.env, cwd: process.cwd() };
  const log = stderrLog();
  const { signal } = watchForShutdown(log);
  const checks: Check[] = [];
  const report = (check: Check): void => {
    checks.push(check);
    if (!flags.json) print(renderCheck(check, hasColour(process.stdout)));
  };
  try {
    await runDoctor({ source, deep: flags.deep === true, secrets, log, now: Date.now, signal, report });
  } catch (error) {
    if (signal.aborted) return 130;
    throw error;
  }
  if (flags.json) printJson({ ok: !hasFailure(checks), checks });
  if (hasFailure(checks.filter(({ name }) => name === CONFIG_CHECK))) return 2;
  return hasFailure(checks) ? 1 : 0;
}
