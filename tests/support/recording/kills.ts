// Ways to leave a job unfinished, by killing ralph at a chosen point.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Match } from "../github/faults.ts";
import type { Scene } from "../scene.ts";

export async function runUntilStage(scene: Scene, repo: string, stage: string, { attempts = 1 } = {}) {
  const { ralph } = scene;
  const variables = {
    NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, "kill-at-stage.cjs"))}`,
    ...{ KILL_IN_REPO: repo, KILL_AT_STAGE: stage, KILL_AFTER_ATTEMPTS: String(attempts) },
  };
  Object.assign(ralph.env, variables);
  const run = ralph.start("run", repo);
  for (const name of Object.keys(variables)) delete ralph.env[name];
  await requireKilled(scene, run);
}

/** With "before" GitHub does not store the request, and with "after" it does. */
export async function runUntilRequest(scene: Scene, repo: string, moment: "before" | "after", match: Match) {
  const { ralph, github } = scene;
  const run = ralph.start("run", repo);
  github.intercept(match, { kind: moment, run: () => Promise.all([run.kill(), run.ended]) });
  if (moment === "before") github.intercept(match, { kind: "reset" });
  await requireKilled(scene, run);
}

export async function killWhen(scene: Scene, run, reached: Promise<unknown>) {
  await Promise.race([reached, run.ended]);
  run.kill();
  await requireKilled(scene, run);
}

async function requireKilled({ github }: Scene, run): Promise<void> {
  const { signal, stdout, stderr } = await run.ended;
  assert.equal(signal, "SIGKILL", `ralph ended before it could be killed:\n${stdout}${stderr}`);
  await github.settled();
}
