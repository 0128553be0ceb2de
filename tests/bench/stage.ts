import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { type Scene, startScene } from "../support/scene.ts";

export const INSTANT_CLAUDE = join(import.meta.dirname, "instant-claude");
export const COMMIT = 'echo $RANDOM > "work-$RANDOM$RANDOM.txt" && git add -A && git commit -qm Work';
export const run = promisify(execFile);

/** Plays `measure` in a scene with the instant agent, which needs no usage reading. */
export async function onStage<T>(
  measure: (scene: Scene) => Promise<T>,
  { claude = INSTANT_CLAUDE, files = undefined } = {},
): Promise<T> {
  const scene = await startScene(claude, { files });
  if (claude === INSTANT_CLAUDE) {
    scene.ralph.configure({
      agent: { env: { BENCH_WORK: COMMIT } },
      usage: { command: `echo '{"week":{"percent":1}}'` },
    });
  }
  try {
    await scene.ralph.exitsWith(0, "--version");
    return await measure(scene);
  } finally {
    await scene.close();
  }
}

/** Brings the config to `count` repos, and returns their names. */
export async function withRepos({ owner, ralph }: Scene, count: number): Promise<string[]> {
  const names = ["acme/app"];
  while (names.length < count) names.push(await owner.createsRepo(`acme/repo-${names.length}`));
  ralph.configure({ repos: names.map((name) => ({ name })) });
  return names;
}

export function preload({ ralph }: Scene, file: string): void {
  ralph.env.NODE_OPTIONS = `--import ${new URL(file, import.meta.url)}`;
}

export const usageIn = ({ stderr }) => JSON.parse(/^BENCH (.*)$/m.exec(stderr)[1]);

export async function time(action: () => unknown): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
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

/** A quick run proves nothing unless it did the work. */
export async function checkPulls(owner: Scene["owner"], repos: string[], each: number): Promise<void> {
  for (const repo of repos) {
    const finished = (await owner.pulls(repo)).filter(({ state, draft }) => state === "open" && !draft).length;
    if (finished !== each) throw new Error(`${repo} has ${finished} finished pull requests, not ${each}.`);
  }
}
