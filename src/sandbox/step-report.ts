import * as z from "zod";
import { type Host, isCovered, parseHost } from "../config/hosts.ts";
import { LIMITS } from "./limits.ts";
import type { StartFailure } from "./start-command.ts";

/** What the sandbox saw of a step. */
export interface StepReport {
  blocked: Blocked;
  /** The names of the processes that were ended with the step. */
  leftRunning: string[];
  /** If this is set, the command did not run. */
  startFailure: StartFailure | null;
}

/** What the sandbox stopped, in one step or many. Each host is written as an entry for `sandbox.hosts`. */
export const blockedSchema = z.object({ refusedHosts: z.array(z.string()), limitsHit: z.array(z.enum(LIMITS)) });
export type Blocked = z.infer<typeof blockedSchema>;

export const NOTHING_BLOCKED: Blocked = { refusedHosts: [], limitsHit: [] };
export const MOST_REFUSED_HOSTS = 50;

export function addBlocked(a: Blocked, b: Blocked): Blocked {
  return {
    refusedHosts: [...new Set([...a.refusedHosts, ...b.refusedHosts])].slice(0, MOST_REFUSED_HOSTS),
    limitsHit: [...new Set([...a.limitsHit, ...b.limitsHit])],
  };
}

export function withoutListed(blocked: Blocked, listed: readonly Host[]): Blocked {
  const isListed = (host: Host | null): boolean => host !== null && isCovered(host, listed);
  return { ...blocked, refusedHosts: blocked.refusedHosts.filter((host) => !isListed(parseHost(host))) };
}

/** Collects what is stopped in the steps of one job, until the job takes it. */
export class BlockedLog {
  #blocked = NOTHING_BLOCKED;

  add(blocked: Blocked): void {
    this.#blocked = addBlocked(this.#blocked, blocked);
  }

  /** For hosts that have since been allowed. */
  forget(hosts: readonly string[]): void {
    const refusedHosts = this.#blocked.refusedHosts.filter((host) => !hosts.includes(host));
    this.#blocked = { ...this.#blocked, refusedHosts };
  }

  take(): Blocked {
    const blocked = this.#blocked;
    this.#blocked = NOTHING_BLOCKED;
    return blocked;
  }
}
