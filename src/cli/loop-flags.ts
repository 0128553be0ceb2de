import { type Command, Option } from "commander";
import leven from "leven";
import { parseDuration } from "../config/duration.ts";
import { DEFAULT_SIGNAL, signalWords } from "../loop/core/signal.ts";
import type { SandboxKind } from "../sandbox/find-sandbox.ts";
import type { Environment } from "../system/program.ts";
import { UserError } from "../system/user-error.ts";
import { commandLine } from "./arguments.ts";

export interface LoopFlags {
  config?: string;
  max: number;
  unlimited?: boolean;
  signal: string;
  model: string;
  dangerouslySkip?: boolean;
  verbose?: boolean;
  headless?: boolean;
  splash: boolean;
  notify: boolean;
  sound: boolean;
  debug?: boolean;
  preflightOnly?: boolean;
  sandbox?: boolean;
  sandboxWith?: SandboxKind;
  autoCommit: boolean;
  verify?: string;
  worktree?: boolean;
  budgetUsd?: number;
  timeout?: number;
  gate: boolean;
  json?: boolean;
}

/** `ralph loop stop` must not start an agent. */
const TAKEN_FOR_COMMANDS = ["help", "history", "status", "stop", "cancel", "pause", "resume"];
const MOST_ITERATIONS = 10_000;
const LONGEST_TIMEOUT_MS = 7 * 86_400_000;

export function parseLoopFlags(argv: string[]): { flags: LoopFlags; argument: string | undefined } {
  const command = commandLine("loop")
    .description("Give the same prompt to a fresh Claude Code again and again, until it signals that it is done.")
    .argument("[prompt | file]", "the prompt, a file that holds it, or - for stdin")
    .option("-m, --max <n>", "the most iterations", parseMax, 200)
    .addOption(new Option("-u, --unlimited", "no iteration limit").conflicts("max"))
    .option("-s, --signal <text>", "what the agent says when it is done", parseCompletion, DEFAULT_SIGNAL)
    .option("-M, --model <name>", "the model", "opus")
    .option("--verify <command>", "completion counts only when this passes", parseCommand)
    .option("--auto-commit", "commit after each successful iteration", true)
    .option("--no-auto-commit", "leave committing to the agent")
    .option("--worktree", "work in a new git worktree, on a new branch")
    .option("--budget-usd <amount>", "stop when the whole loop has cost this much", parseBudget)
    .option("--timeout <duration>", "the longest that one iteration may take (default: 90m)", parseTimeout)
    .option("--no-gate", "ignore the weekly and 5-hour usage thresholds")
    .option("--sandbox", "confine the agent to this checkout")
    .option("--no-sandbox", "do not confine it (the default)")
    .addOption(new Option("--sandbox-with <kind>", "use this sandbox").choices(["bubblewrap", "docker"]))
    .option("-d, --dangerously-skip", "let the agent run whatever is not on the deny list")
    .option("--headless", "print lines in place of the UI (automatic without a terminal)")
    .option("--json", "run headless, and print the loop's history as JSON")
    .option("-v, --verbose", "show more of what the agent does")
    .option("--debug", "keep Claude Code's full output in ~/.ralph/logs")
    .option("--no-splash", "skip the splash screen")
    .option("--no-notify", "send no desktop notification")
    .option("--no-sound", "do not ring the terminal's bell")
    .option("--preflight-only", "run the checks, and start nothing")
    .allowExcessArguments();
  command.parse(markDashedPrompt(argv, command), { from: "user" });
  if (command.args.length > 1) {
    throw new UserError(`The loop takes one prompt or file, and was given ${command.args.length}.`, {
      hint: 'Put a prompt in quotes: ralph loop "Make the tests pass"',
    });
  }
  const [argument] = command.args;
  if (argument !== undefined && TAKEN_FOR_COMMANDS.includes(argument)) {
    throw new UserError(`${JSON.stringify(argument)} is not a prompt, and the loop has no commands of its own.`, {
      hint: "In a running loop, p pauses and q stops. See also: ralph history, ralph loop --help",
    });
  }
  return { flags: command.opts<LoopFlags>(), argument };
}

/** A prompt that opens with a list or with front matter is no option. */
function markDashedPrompt(argv: string[], { options }: Command): string[] {
  const takesValue = (flag?: string): boolean =>
    flag !== undefined && options.some(({ required, short, long }) => required && [short, long].includes(flag));
  const at = argv.findIndex((word, index) => /^-+\s/.test(word) && !takesValue(argv[index - 1]));
  return at < 0 || argv.includes("--") ? argv : [...argv.toSpliced(at, 1), "--", ...argv.slice(at, at + 1)];
}

function parseMax(text: string): number {
  if (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= MOST_ITERATIONS) return Number(text);
  throw mistake("--max", text, `a whole number from 1 to ${MOST_ITERATIONS}`, "For no limit, use --unlimited.");
}

function parseBudget(text: string): number {
  const amount = /^\$?(\d*\.?\d+)$/.exec(text)?.[1];
  if (Number(amount) > 0) return Number(amount);
  throw mistake("--budget-usd", text, "an amount above 0", "For $2.50, write: --budget-usd 2.50");
}

function parseTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms && ms <= LONGEST_TIMEOUT_MS) return ms;
  throw mistake("--timeout", text, "a duration with a unit, of 7 days at most", "For example: --timeout 30m");
}

function parseCompletion(text: string): string {
  if (signalWords(text)) return text.trim();
  throw mistake("--signal", text, "some text", `The default is ${DEFAULT_SIGNAL}`);
}

/** An unset variable in a script must not pass for a check that succeeds. */
function parseCommand(text: string): string {
  if (text.trim()) return text;
  throw mistake("--verify", text, "a command", 'For example: --verify "npm test"');
}

function mistake(flag: string, value: string, wanted: string, hint: string): UserError {
  return new UserError(`${flag} is ${JSON.stringify(value)}, but must be ${wanted}.`, { hint });
}

const ALIASES = ["opus", "sonnet", "haiku", "fable", "opusplan", "best", "default"];

/** The name to give Claude Code. Only the service knows which full names exist, so those are checked for shape. */
export function parseModel(written: string, env: Environment): string {
  const name = written.trim();
  const stem = name.toLowerCase().replace(/\[1m\]$/, "");
  if (ALIASES.includes(stem)) return name.toLowerCase();
  if (/^(arn:\S+|(\w\S*)?claude-\S+)$/.test(stem) || (name && name === env.ANTHROPIC_MODEL)) return name;
  const nearest = ALIASES.find((alias) => leven(alias, stem) <= 2);
  throw new UserError(`${JSON.stringify(written)} is not a Claude model.`, {
    hint: nearest
      ? `Did you mean: --model ${nearest}`
      : "Use opus, sonnet, haiku or a full name that starts with claude-. For a gateway's own model, set ANTHROPIC_MODEL to it too.",
  });
}
