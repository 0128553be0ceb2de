import { execFile } from "node:child_process";
import { promisify } from "node:util";

export const run = promisify(execFile);

/** An action may give its own time, as `ms`. */
export async function time(action): Promise<number> {
  const start = performance.now();
  const result = await action();
  return result?.ms ?? performance.now() - start;
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The median time of each action. They take turns, so that a busy moment costs all of them alike. */
export async function sideBySide(rounds: number, ...actions: (() => unknown)[]): Promise<number[]> {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, action] of actions.entries()) times[index].push(await time(action));
  }
  return times.map(median);
}

export function ratio(ours: number, theirs: number, most: number) {
  return {
    figure: `${(ours / theirs).toFixed(2)}× (${Math.round(ours)} ms against ${Math.round(theirs)} ms)`,
    met: ours / theirs <= most,
  };
}
