import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { acceptingAll, type Dialogue } from "../setup/init/dialogue.ts";
import { runInit } from "../setup/init/init.ts";
import type { Additions } from "../setup/init/render-config.ts";
import { errorCode, UserError } from "../system/user-error.ts";
import { terminalText } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { stderrLog, watchForShutdown } from "./context.ts";
import { print, secrets } from "./terminal.ts";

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
  const log = stderrLog();
  const { signal } = watchForShutdown(log);
  const source = { file: flags.config, repos: command.args, env: process.env, cwd: process.cwd() };
  const say = (text: string): void => print(terminalText(text));
  const dialogue = flags.yes ? acceptingAll(say) : terminalDialogue(say, signal);
  try {
    await runInit({ source, settings: settingsOf(flags), dialogue, secrets, log, now: Date.now, signal });
    return 0;
  } catch (error) {
    if (signal.aborted || errorCode(error) === "ABORT_ERR") return 130;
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

function terminalDialogue(say: Dialogue["say"], signal: AbortSignal): Dialogue {
  const confirm: Dialogue["confirm"] = async (question, proposal) => {
    const answer = await readLine(`${question} [${proposal ? "Y/n" : "y/N"}] `, "", process.stderr, signal);
    if (!/^(y|yes|n|no|)$/i.test(answer)) return confirm(question, proposal);
    return answer === "" ? proposal : /^y/i.test(answer);
  };
  return {
    say,
    confirm,
    edit: (question, proposal) => readLine(`${question}: `, proposal, process.stderr, signal),
    async askSecret(question) {
      const answer = readLine("", "", new Writable({ write: (_chunk, _encoding, done) => done() }), signal);
      // Asked once the terminal no longer echoes.
      process.stderr.write(`${question}: `);
      return answer.finally(() => process.stderr.write("\n"));
    },
  };
}

/** Ctrl-C and Ctrl-D abort. */
async function readLine(prompt: string, typed: string, output: Writable, signal: AbortSignal): Promise<string> {
  const lines = createInterface({ input: process.stdin, output, terminal: true });
  const closed = new AbortController();
  lines.on("close", () => closed.abort());
  try {
    const answer = lines.question(prompt, { signal: AbortSignal.any([signal, closed.signal]) });
    lines.write(typed);
    return (await answer).trim();
  } finally {
    lines.close();
  }
}
