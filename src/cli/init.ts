import type { ProcessContext } from "../config/context.ts";
import type { ConfigSource } from "../config/load-config.ts";
import { type Check, hasFailure, renderCheck } from "../setup/check.ts";
import { runRehearsal } from "../setup/doctor/doctor.ts";
import { renderQuestion } from "../setup/doctor/rehearsal/render-question.ts";
import { acceptingAll } from "../setup/init/dialogue.ts";
import { runInit } from "../setup/init/init.ts";
import type { Additions } from "../setup/init/render-config.ts";
import { UserError } from "../system/user-error.ts";
import { terminalText } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess } from "./context.ts";
import { hasColour, print } from "./terminal.ts";
import { Cancelled, terminalDialogue } from "./terminal-dialogue.ts";

interface Flags {
  config?: string;
  yes?: boolean;
  apiUrl?: string;
  ssh?: boolean;
  ntfy?: string;
}

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("init")
    .argument("[repos...]", "owner/repo, or its URL; by default the repo of the current folder")
    .option("-y, --yes", "accept every proposal without asking")
    .option("--api-url <url>", "the address of your GitHub Enterprise")
    .option("--ssh", "fetch and push with your ssh key")
    .option("--ntfy <topic>", "send phone alerts to this ntfy topic or URL")
    .parse(argv, { from: "user" });
  const flags = command.opts<Flags>();
  if (!flags.yes && !process.stdin.isTTY) {
    throw new UserError("ralph init asks questions, and there is no terminal.", {
      hint: "To accept every proposal, run: ralph init owner/repo --yes",
    });
  }
  // Progress is text like the rest, also in a pipe.
  process.env.RALPH_LOG_FORMAT ||= "text";
  const base = startProcess();
  const source = configSource(command, command.args);
  const say = (text: string): void => print(terminalText(text));
  const dialogue = flags.yes ? acceptingAll(say) : terminalDialogue(say, base.signal);
  try {
    const repos = await runInit(base, { source, settings: settingsOf(flags), dialogue });
    // The proposal is no, so that --yes never files an issue that nobody asked for.
    return (await dialogue.confirm(renderQuestion(repos), false)) ? await rehearseNow(base, { ...source, repos }) : 0;
  } catch (error) {
    if (base.signal.aborted || error instanceof Cancelled) return 130;
    throw error;
  }
}

async function rehearseNow(base: Omit<ProcessContext, "config">, source: ConfigSource): Promise<number> {
  const checks: Check[] = [];
  const report = (check: Check): void => {
    checks.push(check);
    print(renderCheck(check, hasColour(process.stdout)));
  };
  await runRehearsal(base, { source, confirm: async () => true, report });
  if (base.signal.aborted) return 130;
  return hasFailure(checks) ? 1 : 0;
}

function settingsOf({ apiUrl, ssh, ntfy }: Flags): Additions["settings"] {
  const settings: Additions["settings"] = [];
  if (apiUrl) settings.push(["github", "api_url", apiUrl]);
  if (ssh) settings.push(["github", "git_protocol", "ssh"]);
  if (ntfy) settings.push(["notify", "ntfy", ntfy]);
  return settings;
}
