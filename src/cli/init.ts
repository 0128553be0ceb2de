import * as prompts from "@clack/prompts";
import { acceptingAll, type Dialogue } from "../setup/init/dialogue.ts";
import { runInit } from "../setup/init/init.ts";
import type { Additions } from "../setup/init/render-config.ts";
import { UserError } from "../system/user-error.ts";
import { terminalText } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { configSource, startProcess } from "./context.ts";
import { print } from "./terminal.ts";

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
  const base = startProcess();
  const source = configSource(command, command.args);
  const say = (text: string): void => print(terminalText(text));
  const dialogue = flags.yes ? acceptingAll(say) : terminalDialogue(say, base.signal);
  try {
    await runInit(base, { source, settings: settingsOf(flags), dialogue });
    return 0;
  } catch (error) {
    if (base.signal.aborted || error instanceof Cancelled) return 130;
    throw error;
  }
}

function settingsOf({ apiUrl, ssh, ntfy }: Flags): Additions["settings"] {
  const settings: Additions["settings"] = [];
  if (apiUrl) settings.push(["github", "api_url", apiUrl]);
  if (ssh) settings.push(["github", "git_protocol", "ssh"]);
  if (ntfy) settings.push(["notify", "ntfy", ntfy]);
  return settings;
}

const CTRL_D = "\x04";

/** The owner pressed Ctrl-C or Ctrl-D at a question. */
class Cancelled extends Error {}

function terminalDialogue(say: Dialogue["say"], signal: AbortSignal): Dialogue {
  prompts.updateSettings({ aliases: { [CTRL_D]: "cancel" } });
  const terminal = { output: process.stderr, signal };
  const answered = <T>(answer: T | symbol): T => {
    if (prompts.isCancel(answer)) throw new Cancelled();
    return answer as T;
  };
  return {
    say,
    // Not `prompts.confirm`: it takes the "y" of a typed "yes" at once, and the rest would answer the next question.
    async confirm(question, proposal) {
      const message = `${question} [${proposal ? "Y/n" : "y/N"}]`;
      const validate = (typed = ""): string | undefined =>
        /^(y|yes|n|no|)$/i.test(typed.trim()) ? undefined : "Type y or n.";
      const answer = answered<string>(await prompts.text({ ...terminal, message, validate })).trim();
      return answer === "" ? proposal : /^y/i.test(answer);
    },
    edit: async (message, initialValue) =>
      answered<string>(await prompts.text({ ...terminal, message, initialValue })).trim(),
    askSecret: async (message) => answered<string>(await prompts.password({ ...terminal, message })).trim(),
  };
}
