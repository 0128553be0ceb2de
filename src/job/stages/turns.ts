// Jobs that run side by side share the machine's ports, so one job's tests can make another's fail.

/** `session` is the agent's, `check` is a first run of `verify`, and `alone` is for a run whose failure will be believed. */
type Kind = "session" | "check" | "alone";

interface Step {
  kind: Kind;
  repoId: string;
}

/** The steps that are running or waiting, each with its end. */
const steps = new Map<Step, Promise<unknown>>();

/** Runs a step once every earlier one that it could disturb, or be disturbed by, has ended. */
export async function takeTurn<T>(kind: Kind, repoId: string, run: () => Promise<T>): Promise<T> {
  const step = { kind, repoId };
  const ahead = [...steps].filter(([other]) => clash(step, other)).map(([, end]) => end);
  const result = Promise.allSettled(ahead).then(run);
  steps.set(step, result);
  return result.finally(() => steps.delete(step));
}

function clash(a: Step, b: Step): boolean {
  if (a.kind === "alone" || b.kind === "alone") return true;
  return a.kind === "check" && b.kind === "check" && a.repoId === b.repoId;
}
