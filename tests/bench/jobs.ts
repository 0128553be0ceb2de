import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { FAKE_CLAUDE } from "../support/model/model.ts";
import { commit, misbehave } from "../support/model/turns.ts";
import { APP, done } from "../support/scene.ts";
import { COMMIT, checkPulls, onStage, preload, usageIn, withRepos } from "./stage.ts";
import { median, ratio, run, time } from "./timing.ts";

const FILES = Object.fromEntries(
  Array.from({ length: 4000 }, (_, index) => [
    `src/${index % 80}/file-${index}.ts`,
    `export const value = ${index};\n`.repeat(40),
  ]),
);
const ISSUES = 8;

const BASELINE = `set -e
for n in $(seq ${ISSUES}); do
  git -C mirror.git fetch -q origin +refs/heads/main:refs/heads/main
  git -C mirror.git worktree add -q -b "plain/$ROUND-$n" ../tree main
  (cd tree && ${COMMIT} && git push -q origin HEAD)
  git -C mirror.git worktree remove --force ../tree
done`;

/** The whole run, with its start-up, review plan and digest, divided among its issues. */
export const ownTime = (network, target) => () =>
  onStage(
    async ({ owner, ralph, github, dir }) => {
      ralph.configure({ sandbox: { network } });
      const cwd = join(dir, "plain");
      mkdirSync(cwd);
      const names = Object.fromEntries(
        ["AUTHOR", "COMMITTER"].flatMap((role) => [
          [`GIT_${role}_NAME`, "owner"],
          [`GIT_${role}_EMAIL`, "owner@example.com"],
        ]),
      );
      const options = { cwd, env: { ...ralph.env, ...names } };
      await run(
        "git",
        ["clone", "-q", "--bare", github.cloneUrl(APP).replace("//", "//x:token-owner@"), "mirror.git"],
        options,
      );
      await owner.filesReadyIssue("Makes the mirror");
      await ralph.runs();
      const [ours, theirs] = [[], []];
      for (const round of ["1", "2", "3"]) {
        for (const pull of await owner.pulls(APP)) await owner.closes(pull);
        for (let count = 0; count < ISSUES; count++) await owner.filesReadyIssue("Issue");
        ours.push(await time(() => ralph.runs()));
        await checkPulls(owner, [APP], ISSUES);
        theirs.push(await time(() => run("bash", ["-c", BASELINE], { cwd, env: { ...options.env, ROUND: round } })));
      }
      return ratio(median(ours) / ISSUES, median(theirs) / ISSUES, target);
    },
    { files: FILES },
  );

export async function speedUp() {
  const measure = (concurrency) =>
    onStage(async (scene) => {
      scene.ralph.configure({ concurrency, agent: { env: { BENCH_WORK: `sleep 5; ${COMMIT}` } } });
      const repos = await withRepos(scene, 8);
      for (const repo of repos) await scene.owner.filesReadyIssue("Issue", "", repo);
      const took = await time(() => scene.ralph.runs());
      await checkPulls(scene.owner, repos, 1);
      return took;
    });
  const [alone, together] = [await measure(1), await measure(4)];
  return {
    figure: `${(alone / together).toFixed(2)}× (${(together / 1000).toFixed(1)} s against ${(alone / 1000).toFixed(1)} s)`,
    met: alone / together >= 3,
  };
}

/** Between two runs, the owner merges whatever is ready. */
export async function chainRuns() {
  const measure = (stack) =>
    onStage(async ({ owner, ralph }) => {
      ralph.configure({ stack });
      ralph.configureRepo(APP, { verify: "true" });
      for (let step = 0; step < 5; step++) await owner.filesReadyIssue("Issue", step > 0 ? `After #${step}` : "");
      for (let runs = 1; runs <= 10; runs++) {
        await ralph.runs();
        if ((await owner.pulls(APP, { state: "all" })).length === 5) return runs;
        for (const pull of await owner.pulls(APP)) if (!pull.draft) await owner.merges(pull);
      }
      throw new Error("The chain was never finished.");
    });
  const [stacked, plain] = [await measure(4), await measure(0)];
  return { figure: `${stacked} (${plain} with \`stack: 0\`)`, met: stacked === 1 };
}

export const reviewPlan = () =>
  onStage(
    async ({ owner, github, ralph, dir }) => {
      for (let number = 1; number <= 20; number++) {
        await owner.pushes(APP, `ralph/${number}`, {
          [`src/${number % 16}/file-${number % 16}.ts`]: `export const value = "${number}";\n`,
          [`new-${number}.ts`]: "\n",
        });
      }
      const script = ["--import", import.meta.resolve("tsx"), join(import.meta.dirname, "review-plan.ts")];
      const args = [...script, github.cloneUrl(APP), join(dir, "mirror.git")];
      return ratio(...JSON.parse((await run(process.execPath, args, { env: ralph.env })).stdout), 0.5);
    },
    { files: FILES },
  );

export const floodMemory = () =>
  onStage(
    async (scene) => {
      await scene.owner.filesReadyIssue("Issue");
      scene.agent.does(
        commit("a.ts"),
        misbehave({ do: "flood", lines: 10_000, bytes: 100_000 }),
        misbehave({ do: "flood", lines: 1, bytes: 50_000_000 }),
        done(),
      );
      preload(scene, "report-usage.mjs");
      const { peakMb } = usageIn(await scene.ralph.runs());
      await checkPulls(scene.owner, [APP], 1);
      return { figure: `${Math.round(peakMb)} MB`, met: peakMb <= 200 };
    },
    { claude: FAKE_CLAUDE },
  );

/** The worst of three shapes: one test file, many test files, and many with long lines. */
export async function diffMemory() {
  const inOne = "> a.test.js";
  const inMany = "| split -l 2000 --additional-suffix=.test.js";
  const shapes = [
    [420_000, "é", inOne],
    [420_000, "é", inMany],
    [100_000, `日本${" a word".repeat(22)}`, inMany],
  ];
  const [inJob, inPlan] = [[], []];
  for (const [lines, title, files] of shapes) {
    await onStage(async (scene) => {
      const { owner, ralph } = scene;
      const write = `seq ${lines} | sed 's/.*/test("${title} &", () => expect(f(&)).toBe(1));/' ${files}`;
      ralph.configure({ agent: { env: { BENCH_WORK: `${write} && git add -A && git commit -qm Work` } } });
      await owner.filesReadyIssue("Issue");
      preload(scene, "report-usage.mjs");
      inJob.push(usageIn(await ralph.runs()).peakMb);
      await checkPulls(owner, [APP], 1);
      // The base moves, so that the plan is made anew.
      await owner.pushes(APP, "main", { "other.txt": "\n" });
      const review = await ralph.exitsWith(0, "review", "--json");
      if (!review.stdout.includes(`${lines},`)) throw new Error("The review plan lacks the change.");
      inPlan.push(usageIn(review).peakMb);
    });
  }
  const peaks = [inJob, inPlan].map((all) => Math.round(Math.max(...all)));
  return { figure: `${peaks[0]} MB and ${peaks[1]} MB`, met: Math.max(...peaks) <= 250 };
}
