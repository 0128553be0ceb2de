// On an open network, jobs that run side by side share the machine's ports, so one job's tests can make another's fail.

import { isLocal } from "../../config/hosts.ts";
import type { RepoRef } from "../../model/snapshot.ts";
import { isNetworkListed } from "../../sandbox/policy.ts";

/**
 * - `session`: the agent's. Any number run at once.
 * - `verify`: a first run of `verify`. Each repo has one at a time.
 * - `exclusive`: a run of `verify` whose failure will be believed. Nothing runs beside it.
 */
type Kind = "session" | "verify" | "exclusive";

interface Claim {
  kind: Kind;
  repoId: string;
  /** Its `start` brings up services on the machine's own ports. */
  hasServices: boolean;
}

/** The steps that are running or waiting, each with its end. */
const steps = new Map<Claim, Promise<unknown>>();

/** Runs a step once every earlier one that it could disturb, or be disturbed by, has ended. */
export async function withPortLock<T>(kind: Kind, { id, config }: RepoRef, run: () => Promise<T>): Promise<T> {
  // With a network of its own, a step shares only the ports that are listed, such as a database's.
  if (isNetworkListed(config.sandbox) && !config.sandbox.hosts.some(isLocal)) return run();
  const step = { kind, repoId: id, hasServices: config.start !== null && !isNetworkListed(config.sandbox) };
  const ahead = [...steps].filter(([other]) => clash(step, other)).map(([, end]) => end);
  const result = Promise.allSettled(ahead).then(run);
  steps.set(step, result);
  return result.finally(() => steps.delete(step));
}

function clash(a: Claim, b: Claim): boolean {
  if (a.kind === "exclusive" || b.kind === "exclusive" || (a.hasServices && b.hasServices)) return true;
  return a.kind === "verify" && b.kind === "verify" && a.repoId === b.repoId;
}
