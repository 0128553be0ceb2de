import { join } from "node:path";
import { type Scene, startScene } from "../support/scene.ts";

export const INSTANT_CLAUDE = join(import.meta.dirname, "instant-claude");
export const COMMIT = 'echo $RANDOM > "work-$RANDOM$RANDOM.txt" && git add -A && git commit -qm Work';

/** Plays `measure` in a scene with the instant agent, which needs no usage reading. */
export async function onStage<T>(
  measure: (scene: Scene) => Promise<T>,
  { claude = INSTANT_CLAUDE, files = undefined } = {},
): Promise<T> {
  const scene = await startScene(claude, { files });
  if (claude === INSTANT_CLAUDE) {
    // With this set, every Node process starts by parsing all root certificates, which would flatter the ratios.
    delete scene.ralph.env.NODE_EXTRA_CA_CERTS;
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

/** A quick run proves nothing unless it did the work. */
export async function checkPulls(owner: Scene["owner"], repos: string[], each: number): Promise<void> {
  for (const repo of repos) {
    const finished = (await owner.pulls(repo)).filter(({ state, draft }) => state === "open" && !draft).length;
    if (finished !== each) throw new Error(`${repo} has ${finished} finished pull requests, not ${each}.`);
  }
}
