import type { Config } from "../config/config.ts";
import { loadConfig } from "../config/load-config.ts";
import { pathsFor } from "../config/paths.ts";
import { Controls } from "../loop/core/controls.ts";
import type { Emit } from "../loop/core/events.ts";
import { type Host, type LoopOptions, loopFolders, systemClock } from "../loop/core/options.ts";
import type { TaskSource } from "../loop/core/task.ts";
import { alertsFor, headlessOutput } from "../loop/output/outputs.ts";
import { EXIT_CODES, renderSummary } from "../loop/output/render-outcome.ts";
import { preflight } from "../loop/preflight.ts";
import { findSource, noPrompt, readPipedSource } from "../loop/read-source.ts";
import { type LoopRequest, startLoop } from "../loop/start-loop.ts";
import type { Screen } from "../loop/tui/open-screen.tsx";
import { type FoundSandbox, findSandbox } from "../sandbox/find-sandbox.ts";
import { markProcessTree } from "../system/run-program.ts";
import { UserError } from "../system/user-error.ts";
import { terminalText } from "../text/plain-text.ts";
import { type LoopFlags, parseLoopFlags, parseModel } from "./loop-flags.ts";
import { hasColour, print, printJson, secrets } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const { flags, argument } = parseLoopFlags(argv);
  const [cwd, env] = [process.cwd(), process.env];
  const host = { cwd, env, config: loadConfig({ file: flags.config, env, cwd }), secrets, clock: systemClock };
  const options = optionsFrom(flags, await readSource(argument), host.config);
  const controls = new Controls(!flags.headless && !flags.json && hasTerminal());
  const checked = await preflight(options, host, controls.signal);
  const sandbox = await chooseSandbox(flags, controls.attended);
  const request = { options, host, checked, sandbox, controls };
  try {
    return await (flags.preflightOnly ? reportChecks(request, flags) : run(request, flags));
  } catch (error) {
    if (controls.signal.aborted) return EXIT_CODES.interrupted;
    throw error;
  }
}

async function run(request: Omit<LoopRequest, "emit">, flags: LoopFlags): Promise<number> {
  const { host, controls } = request;
  const interrupt = (): void => (controls.signal.aborted ? forceQuit() : controls.quit());
  process.on("SIGINT", interrupt);
  for (const name of ["SIGTERM", "SIGHUP"]) process.on(name, () => controls.quit());
  const ring = (): void => void (flags.sound && process.stderr.isTTY && process.stderr.write("\u0007"));
  const alert = alertsFor({ notify: flags.notify, ring, cwd: host.cwd, env: host.env });
  const screen = await openOutput(flags, host, controls, interrupt);
  const emit: Emit = (event) => {
    screen.emit(event);
    if (!controls.signal.aborted) alert(event);
  };
  const { outcome, history, setting } = await startLoop({ ...request, emit }).finally(screen.close);
  if (flags.json) printJson(history);
  else print(renderSummary(outcome, history, setting.branch));
  return EXIT_CODES[outcome.kind];
}

async function openOutput(flags: LoopFlags, host: Host, controls: Controls, interrupt: () => void): Promise<Screen> {
  if (!controls.attended) {
    const write = (text: string): void => void process.stderr.write(secrets.redact(text));
    return { emit: headlessOutput(write, flags.verbose ? "tools" : "loop", hasColour(process.stderr)), close() {} };
  }
  const { openScreen } = await import("../loop/tui/open-screen.tsx");
  const look = { splash: flags.splash, colour: hasColour(process.stdout) };
  return openScreen({ ...look, detail: flags.verbose ? "tools" : "agent", controls, interrupt, now: host.clock.now });
}

/** The agent has a process group of its own, so it would outlive a plain exit. */
function forceQuit(): never {
  const { tree } = markProcessTree();
  tree.survey(process.pid);
  tree.kill();
  process.exit(EXIT_CODES.interrupted);
}

async function reportChecks(request: Omit<LoopRequest, "emit">, { json }: LoopFlags): Promise<number> {
  const { options, host, checked, sandbox } = request;
  const { source, model, maxIterations } = options;
  const checks = {
    claude: `${checked.agent.path} (${await checked.agent.readVersion()})`,
    prompt: source.kind === "file" ? source.path : "given as text",
    model,
    history: loopFolders(host.env).history,
    checkout: checked.checkout.tree,
    limit: maxIterations ?? "none",
    sandbox: sandbox?.kind ?? "none",
  };
  const rows = Object.entries(checks).map(([name, value]) => `✓ ${name.padEnd(9)}${value}`);
  if (json) printJson(checks);
  else print(terminalText(rows.join("\n")));
  return 0;
}

function optionsFrom(flags: LoopFlags, source: TaskSource, config: Config): LoopOptions {
  const { signal, autoCommit, gate } = flags;
  return {
    source,
    signal,
    autoCommit,
    gate,
    maxIterations: flags.unlimited ? null : flags.max,
    model: parseModel(flags.model, process.env),
    skipPermissions: flags.dangerouslySkip === true,
    verify: flags.verify ?? null,
    worktree: flags.worktree === true,
    budgetUsd: flags.budgetUsd ?? null,
    timeoutMs: flags.timeout ?? config.agent.timeout,
    debug: flags.debug === true,
  };
}

async function readSource(argument: string | undefined): Promise<TaskSource> {
  if (argument !== undefined && argument !== "-")
    return findSource(argument, pathsFor(process.env).home, process.cwd());
  if (argument === undefined && process.stdin.isTTY) throw noPrompt();
  return readPipedSource(process.stdin);
}

/** Ink draws nothing live when either of these CI variables is set. */
function hasTerminal(): boolean {
  const { TERM, CI, CONTINUOUS_INTEGRATION } = process.env;
  const inCi = [CI, CONTINUOUS_INTEGRATION].some((value) => value !== undefined && value !== "0" && value !== "false");
  return process.stdout.isTTY === true && process.stdin.isTTY === true && TERM !== "dumb" && !inCi;
}

async function chooseSandbox(flags: LoopFlags, attended: boolean): Promise<FoundSandbox | null> {
  if (!(flags.sandbox ?? flags.sandboxWith)) return null;

  const found = await findSandbox(flags.sandboxWith ?? null, process.env);
  if (found.kind !== "unavailable") return found;
  if (attended && !flags.preflightOnly && (await wantsToGoWithout(found.reason))) return null;
  throw new UserError(`No sandbox is available. ${found.reason}`, {
    hint: "Install bubblewrap (see docs/sandbox.md) or Docker's sbx, or run with --no-sandbox.",
    exitCode: 1,
  });
}

async function wantsToGoWithout(reason: string): Promise<boolean> {
  const { createInterface } = await import("node:readline");
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  process.stderr.write(`${reason}\nContinue without a sandbox, or exit? [c = continue, Enter = exit] `);
  const answer = await new Promise<string>((resolve) =>
    terminal.once("line", resolve).once("close", () => resolve("")),
  );
  terminal.close();
  return /^(c|continue)$/i.test(answer.trim());
}
