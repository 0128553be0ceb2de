import { type Check, hasFailure, renderCheck } from "../setup/check.ts";
import { CONFIG_CHECK, runDoctor } from "../setup/doctor/doctor.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, unlessStopped } from "./context.ts";
import { hasColour, print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("doctor")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--deep", "also run each repo's setup and verify in a real workspace, with no model")
    .option("--json", "print the checks as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ config?: string; deep?: boolean; json?: boolean }>();
  const base = startProcess();
  const checks: Check[] = [];
  const report = (check: Check): void => {
    checks.push(check);
    if (!flags.json) print(renderCheck(check, hasColour(process.stdout)));
  };
  return unlessStopped(base, async () => {
    await runDoctor(base, { source: configSource(command, command.args), deep: flags.deep === true, report });
    if (flags.json) printJson({ ok: !hasFailure(checks), checks });
    if (hasFailure(checks.filter(({ name }) => name === CONFIG_CHECK))) return 2;
    return hasFailure(checks) ? 1 : 0;
  });
}
