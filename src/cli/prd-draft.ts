import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { Controls } from "../loop/core/controls.ts";
import type { Outcome } from "../loop/core/events.ts";
import { type LoopOptions, systemClock } from "../loop/core/options.ts";
import { DEFAULT_SIGNAL } from "../loop/core/signal.ts";
import { headlessOutput } from "../loop/output/outputs.ts";
import { EXIT_CODES, renderOutcome } from "../loop/output/render-outcome.ts";
import { DraftTask } from "../loop/prd/draft-task.ts";
import { planWarnings, renderCheck } from "../loop/prd/plan-warnings.ts";
import { preflight } from "../loop/preflight.ts";
import { findSpec } from "../loop/read-source.ts";
import { startLoop } from "../loop/start-loop.ts";
import { UserError } from "../system/user-error.ts";
import { terminalText } from "../text/plain-text.ts";
import { commandLine } from "./arguments.ts";
import { parseModel } from "./loop-flags.ts";
import { hasColour, print, secrets } from "./terminal.ts";

interface Flags {
  config?: string;
  out: string;
  force?: boolean;
  model: string;
  gate: boolean;
}

const MOST_ITERATIONS = 3;
const OTHERS = `
Also:
  ralph prd check [file]            validate a PRD
  ralph prd issues <file> <repo>    file its open stories as GitHub issues
  ralph loop prd.json               build its stories here`;

export async function main(argv: string[]): Promise<number> {
  const command = commandLine("prd")
    .description("Have the agent turn a spec into a Markdown PRD and a prd.json")
    .argument("<spec...>", "what to build: a file, or several words")
    .option("-o, --out <file>", "where the JSON goes", "prd.json")
    .option("--force", "archive an unfinished PRD that is in the way")
    .option("-M, --model <name>", "the model", "opus")
    .option("--no-gate", "ignore the weekly and 5-hour usage thresholds")
    .addHelpText("after", OTHERS)
    .parse(argv, { from: "user" });
  const flags = command.opts<Flags>();
  const spec = findSpec(command.args, pathsFor(process.env).home, process.cwd());
  const task = new DraftTask({ spec, out: flags.out, force: flags.force === true, cwd: process.cwd(), now: Date.now });
  return report(task, await draft(task, flags));
}

async function draft(task: DraftTask, flags: Flags): Promise<Outcome> {
  const { env } = process;
  const cwd = process.cwd();
  const host = { cwd, env, secrets, clock: systemClock, config: loadConfig({ file: flags.config, env, cwd }) };
  const options: LoopOptions = {
    skipPermissions: false,
    autoCommit: false,
    verify: null,
    worktree: false,
    debug: false,
    source: { kind: "text", text: task.prompt() },
    maxIterations: MOST_ITERATIONS,
    signal: DEFAULT_SIGNAL,
    model: parseModel(flags.model, env),
    budgetUsd: host.config.agent.budget_usd,
    timeoutMs: host.config.agent.timeout,
    gate: flags.gate,
  };
  const controls = new Controls(false);
  const checked = { ...(await preflight(options, host, controls.signal)), task };
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(name, () => controls.quit());
  const emit = headlessOutput(
    (text) => void process.stderr.write(secrets.redact(text)),
    "loop",
    hasColour(process.stderr),
  );
  return (await startLoop({ options, host, checked, sandbox: null, controls, emit })).outcome;
}

/** The files decide, however the loop ended. */
function report(task: DraftTask, outcome: Outcome): number {
  const { json, markdown } = task;
  const written = task.read();
  if (written.kind === "valid" && outcome.kind !== "interrupted") {
    print(renderCheck(json, written.prd, planWarnings(written.prd)));
    print(
      `\nRead ${markdown}, then build it here (ralph loop ${json}) or overnight (ralph prd issues ${json} owner/repo).`,
    );
    return 0;
  }
  if (written.kind === "invalid" && ["limit", "stalled", "budget"].includes(outcome.kind)) {
    throw new UserError(`The agent wrote no valid PRD.\n${written.problems.join("\n")}`, {
      hint: `Mend it by hand and run: ralph prd check ${json}. Or make the spec more exact, and repeat this with --force.`,
      exitCode: 1,
    });
  }
  process.stderr.write(`ralph: ${secrets.redact(terminalText(renderOutcome(outcome)))}\n`);
  return EXIT_CODES[outcome.kind];
}
