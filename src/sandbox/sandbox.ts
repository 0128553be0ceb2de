import { setMaxListeners } from "node:events";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ProcessTree } from "../system/process-tree.ts";
import type { Program } from "../system/program.ts";
import { ensureCaches } from "./caches.ts";
import { type Command, confine } from "./confine.ts";
import { findLimiter, readLimitsHit, withLimits } from "./limits.ts";
import { readLearnedHosts, saveLearnedHosts } from "./network/learned-hosts.ts";
import { type Network, openNetwork } from "./network/network.ts";
import type { NetworkPolicy, SandboxPolicy } from "./policy.ts";
import {
  hasStartEnded,
  makeServiceFiles,
  readLeftRunning,
  readStartFailure,
  renderStart,
  renderWatchedCommand,
} from "./services.ts";
import { MOST_REFUSED_HOSTS, type StepReport } from "./step-report.ts";

/** What sets one step apart from the others under the same policy. */
export interface Step {
  /**
   * Only the owner's code runs in it, as in `setup` on the base. It may then reach any public host, which is remembered,
   * and it writes to the repo's own caches.
   */
  isTrusted?: boolean;
  /** A line of shell that brings up services before the command. */
  start?: { command: string; timeoutMs: number } | null;
  /** Whether to look for processes that the command leaves running. */
  listsLeftRunning?: boolean;
}

/** The sandbox for one step, such as a session or a run of `verify`. A step has one command. */
export interface Sandbox {
  /** The program that runs `command` inside. */
  wrap(command: Command): Promise<Program>;
  /** Aborts if `start` takes too long. Whoever runs the program must then stop it. */
  signal: AbortSignal;
}

/** Runs one step in a sandbox of its own. Nothing that the step started outlives it. */
export async function inSandbox<T>(
  policy: SandboxPolicy,
  step: Step,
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
  readonly #step: Step;
  /** For sockets and reports. It is not in the state folder, since a socket's path may have only 107 bytes. */
  readonly #folder = mkdtempSync("/tmp/ralph-step-");
  readonly #serviceFiles = makeServiceFiles(this.#folder);
  readonly #closing = new AbortController();
  readonly #overdue = new AbortController();
  readonly #reached = new Set<string>();
  readonly #refused = new Set<string>();
  #startTimer: NodeJS.Timeout | undefined;
  readonly signal = this.#overdue.signal;

  constructor(policy: SandboxPolicy, step: Step) {
    this.#policy = policy;
    this.#step = step;
    // Each connection to the outside listens to it.
    setMaxListeners(0, this.#closing.signal);
  }

  async wrap(command: Command): Promise<Program> {
    const [policy, folder] = [this.#policy, this.#folder];
    const { isTrusted, start } = this.#step;
    const caches = await ensureCaches(policy, isTrusted ? null : policy.cacheLayer);
    const network = policy.network && (await this.#openNetwork(policy.network, command));
    const script = this.#renderScript(network);
    const inside: Command = {
      ...command,
      env: { ...command.env, ...network?.env },
      read: [...(command.read ?? []), ...(network ? [join(folder, "sockets")] : [])],
      write: [...(command.write ?? []), ...(script ? this.#serviceFiles : [])],
    };
    const program = confine(policy, inside, { script, caches });
    const limiter = policy.limits && (await findLimiter(policy.limits.memory, policy.limits.env));
    if (start) this.#startTimer = setTimeout(() => hasStartEnded(folder) || this.#overdue.abort(), start.timeoutMs);
    return limiter ? withLimits(program, limiter, join(folder, "limits")) : program;
  }

  /** Ends whatever still runs inside. */
  close(): StepReport {
    const [policy, folder] = [this.#policy, this.#folder];
    clearTimeout(this.#startTimer);
    this.#closing.abort();
    killOrphans(policy);
    try {
      if (this.#step.isTrusted && policy.network?.learnedFile)
        saveLearnedHosts(policy.network.learnedFile, [...this.#reached]);
      const blocked = { refusedHosts: [...this.#refused], limitsHit: readLimitsHit(join(folder, "limits")) };
      policy.onBlocked(blocked);
      const startFailure = this.#step.start ? readStartFailure(folder, this.signal.aborted) : null;
      return { blocked, startFailure, leftRunning: readLeftRunning(folder) };
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  }

  #openNetwork({ hosts, learnedFile, secrets }: NetworkPolicy, command: Command): Promise<Network> {
    const sockets = join(this.#folder, "sockets");
    mkdirSync(sockets);
    const learned = learnedFile ? readLearnedHosts(learnedFile) : [];
    return openNetwork(sockets, {
      access: { listed: [...hosts, ...(command.hosts ?? [])], learned: this.#step.isTrusted ? "any" : learned },
      env: { ...this.#policy.env, ...command.env },
      signal: this.#closing.signal,
      onReached: ({ name }) => this.#reached.add(name),
      onRefused: (entry) => {
        // A name is in lower case by now.
        const holdsSecret = secrets.list().some((secret) => entry.includes(secret.toLowerCase()));
        if (!holdsSecret && this.#refused.size < MOST_REFUSED_HOSTS) this.#refused.add(entry);
      },
    });
  }

  /** Empty if the command can be started as it is. */
  #renderScript(network: Network | null): string {
    const { start, listsLeftRunning } = this.#step;
    const before = [network?.script, start && renderStart(start.command, this.#folder)].filter(Boolean);
    // Without a sandbox, /proc would show every process of the machine.
    if (listsLeftRunning && this.#policy.mode !== "off")
      return [...before, renderWatchedCommand(this.#folder)].join("\n");
    return before.length > 0 ? [...before, 'exec "$@"'].join("\n") : "";
  }
}
