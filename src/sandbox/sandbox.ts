import { setMaxListeners } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { ProcessTree } from "../system/process-tree.ts";
import type { Program } from "../system/program.ts";
import { describeError } from "../system/user-error.ts";
import { openCaches } from "./caches.ts";
import { type Command, confine } from "./confine.ts";
import { readLeftRunning, renderWatchedCommand } from "./left-running.ts";
import { findLimiter, readLimitsHit, withLimits } from "./limits.ts";
import { readLearnedHosts, saveLearnedHosts } from "./network/learned-hosts.ts";
import { type Network, openNetwork } from "./network/network.ts";
import type { NetworkPolicy, SandboxPolicy } from "./policy.ts";
import { renderStart, type Services, type StartFailure, superviseStart } from "./start-command.ts";
import { makeStepFiles } from "./step-files.ts";
import { MOST_REFUSED_HOSTS, type StepReport } from "./step-report.ts";

/** What sets one step apart from the others under the same policy. */
export interface StepOptions {
  /**
   * Only the owner's code runs in it, as in `setup` on the base. It may then reach any public host, which is learned,
   * and it writes to the repo's own caches.
   */
  isTrusted?: boolean;
  /** The repo's `start`, which runs before the command. */
  services?: Services | null;
  /** True by default. */
  needsCaches?: boolean;
  /** Aborts when ralph is stopped. */
  signal?: AbortSignal;
  /** Whether to look for processes that the command leaves running. */
  listsLeftRunning?: boolean;
}

/** The sandbox for one step, such as a session or a run of `verify`. A step has one command. */
export interface Sandbox {
  /** The program that runs `command` inside. */
  wrap(command: Command): Promise<Program>;
  /** Aborts with the step's own `signal`, and if `start` takes too long. Whoever runs the program must then stop it. */
  signal: AbortSignal;
}

/** Runs one step in a sandbox of its own. Nothing that the step started outlives it. */
export async function inSandbox<T>(
  policy: SandboxPolicy,
  step: StepOptions,
  run: (sandbox: Sandbox) => Promise<T>,
): Promise<{ result: T; report: StepReport }> {
  const sandbox = new StepSandbox(policy, step);
  const result = await run(sandbox).catch((error: unknown) => {
    sandbox.close();
    throw error;
  });
  return { result, report: sandbox.close() };
}

/** bubblewrap takes all that it holds down with it. Without it, what still runs is found by the policy's id. */
export function killOrphans({ mode, id }: SandboxPolicy): void {
  if (mode === "off" && id) new ProcessTree(`RALPH_WORKSPACE=${id}`).kill();
}

class StepSandbox implements Sandbox {
  readonly #policy: SandboxPolicy;
  readonly #step: StepOptions;
  readonly #files = makeStepFiles();
  readonly #limitsReport = join(this.#files.folder, "limits");
  readonly #closing = new AbortController();
  readonly #givingUp = new AbortController();
  readonly #reached = new Set<string>();
  readonly #refused = new Set<string>();
  #startFailure: StartFailure | null = null;
  readonly signal: AbortSignal;

  constructor(policy: SandboxPolicy, step: StepOptions) {
    this.#policy = policy;
    this.#step = step;
    this.signal = AbortSignal.any([this.#givingUp.signal, ...(step.signal ? [step.signal] : [])]);
    // Each connection to the outside listens to it.
    setMaxListeners(0, this.#closing.signal);
  }

  async wrap(command: Command): Promise<Program> {
    const [policy, files, closing] = [this.#policy, this.#files, this.#closing.signal];
    const { isTrusted = false, needsCaches = true, services, signal } = this.#step;
    const caches = needsCaches ? await openCaches(policy, { isTrusted, closing, signal }) : [];
    const network = policy.network && (await this.#openNetwork(policy.network, command));
    const script = this.#renderScript(network);
    const inside: Command = {
      ...command,
      env: { ...command.env, ...network?.env },
      read: [...(command.read ?? []), ...(network ? [network.folder] : [])],
      write: [...(command.write ?? []), ...(script ? Object.values(files.reports) : [])],
    };
    const program = confine(policy, inside, { script, caches });
    const limiter = policy.limits && (await findLimiter(policy.limits.memory, policy.limits.env));
    if (services) void this.#supervise(services);
    return limiter ? withLimits(program, limiter, this.#limitsReport) : program;
  }

  /** Ends whatever still runs inside. */
  close(): StepReport {
    const [policy, files] = [this.#policy, this.#files];
    this.#closing.abort();
    killOrphans(policy);
    try {
      if (this.#step.isTrusted && policy.network?.learnedFile)
        saveLearnedHosts(policy.network.learnedFile, [...this.#reached]);
      const blocked = { refusedHosts: [...this.#refused], limitsHit: readLimitsHit(this.#limitsReport) };
      policy.onBlocked(blocked);
      return { blocked, startFailure: this.#startFailure, leftRunning: readLeftRunning(files) };
    } finally {
      rmSync(files.folder, { recursive: true, force: true });
    }
  }

  async #supervise(services: Services): Promise<void> {
    try {
      this.#startFailure = await superviseStart(services, this.#files, this.#closing.signal);
      if (this.#startFailure?.kind === "timeout") this.#givingUp.abort();
    } catch (error) {
      if (this.#closing.signal.aborted || this.signal.aborted) return;
      // The script inside would wait for ever.
      this.#startFailure = { kind: "failed", exitCode: null, output: describeError(error) };
      this.#givingUp.abort();
    }
  }

  #openNetwork({ hosts, learnedFile, secrets }: NetworkPolicy, command: Command): Promise<Network> {
    const learned = learnedFile ? readLearnedHosts(learnedFile) : [];
    return openNetwork(join(this.#files.folder, "sockets"), {
      access: { listed: [...hosts, ...(command.hosts ?? [])], learned: this.#step.isTrusted ? "any" : learned },
      env: { ...this.#policy.env, ...command.env },
      signal: this.#closing.signal,
      onReached: (entry) => this.#reached.add(entry),
      onRefused: (entry) => {
        // A name is in lower case by now.
        const holdsSecret = secrets.list().some((secret) => entry.includes(secret.toLowerCase()));
        if (!holdsSecret && this.#refused.size < MOST_REFUSED_HOSTS) this.#refused.add(entry);
      },
    });
  }

  /** Empty if the command can be started as it is. */
  #renderScript(network: Network | null): string {
    const { services, listsLeftRunning } = this.#step;
    const before = [network?.script, services && renderStart(services.command, this.#files)].filter(Boolean);
    // Without a sandbox, /proc would show every process of the machine.
    if (listsLeftRunning && this.#policy.mode !== "off")
      return [...before, renderWatchedCommand(this.#files)].join("\n");
    return before.length > 0 ? [...before, 'exec "$@"'].join("\n") : "";
  }
}
