import { Option } from "commander";
import { type Check, hasFailure, renderCheck } from "../setup/check.ts";
import { CONFIG_CHECK, runDoctor, runRehearsal } from "../setup/doctor/doctor.ts";
import { renderQuestion } from "../setup/doctor/rehearsal/render-question.ts";
import { UserError } from "../system/user-error.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess, unlessStopped } from "./context.ts";
import { hasColour, print, printJson } from "./terminal.ts";
import { Cancelled, terminalDialogue } from "./terminal-dialogue.ts";

interface Flags {
  config?: string;
  deep?: boolean;
  rehearse?: boolean;
  yes?: boolean;
  json?: boolean;
}

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("doctor")
    .argument("[repos...]", "owner/repo, in place of the config's list")
    .option("--deep", "also run each repo's setup and verify in a real workspace, with no model")
    .addOption(
      new Option("--rehearse", "play one small job in the named repo on GitHub, with no model").conflicts("deep"),
    )
    .option("-y, --yes", "rehearse without asking")
    .option("--json", "print the checks as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<Flags>();
  if (flags.rehearse) requireRehearsable(command.args, flags);
  // Progress is text like the checks, also in a pipe.
  if (!flags.json) process.env.RALPH_LOG_FORMAT ||= "text";
  const base = startProcess();
  const source = configSource(command, command.args);
  const checks: Check[] = [];
  const report = (check: Check): void => {
    checks.push(check);
    if (!flags.json) print(renderCheck(check, hasColour(process.stdout)));
  };
  const confirm = async (repos: string[]): Promise<boolean> =>
    flags.yes === true || ask(renderQuestion(repos), base.signal);
  return unlessStopped(base, async () => {
    if (!flags.rehearse) await runDoctor(base, { source, deep: flags.deep === true, report });
    else if (!(await runRehearsal(base, { source, confirm, report }))) return 130;
    if (flags.json) printJson({ ok: !hasFailure(checks) && !base.signal.aborted, checks });
    if (hasFailure(checks.filter(({ name }) => name === CONFIG_CHECK))) return 2;
    return hasFailure(checks) ? 1 : 0;
  });
}

function requireRehearsable(repos: string[], { yes }: Flags): void {
  if (repos.length === 0) {
    throw new UserError("A rehearsal writes to a repository, so name one.", {
      hint: "Run: ralph doctor --rehearse owner/repo",
    });
  }
  if (yes || process.stdin.isTTY) return;
  throw new UserError("A rehearsal asks before it writes to GitHub, and there is no terminal.", {
    hint: `To go ahead, run: ralph doctor --rehearse ${repos.join(" ")} --yes`,
  });
}

async function ask(question: string, signal: AbortSignal): Promise<boolean> {
  try {
    return await terminalDialogue(print, signal).confirm(question, false);
  } catch (error) {
    if (error instanceof Cancelled) return false;
    throw error;
  }
}
