import { readFileSync } from "node:fs";
import { addLabels, createIssue } from "../support/github/world/issues.ts";
import { REAL_CLAUDE } from "../support/model/model.ts";
import { hang } from "../support/model/turns.ts";
import { APP } from "../support/scene.ts";
import { checkPulls, onStage, preload, usageIn, withRepos } from "./stage.ts";
import { median, ratio, sideBySide } from "./timing.ts";

const isPoll = ({ body }) => body?.query?.includes("viewer {") === true;
const afterPolls = (github, count, run = () => {}) =>
  github.intercept(isPoll, { kind: "after", run }, { skip: count - 1 }).reached;

export const idleRequests = () =>
  onStage(async (scene) => {
    const { owner, ralph, github, clock } = scene;
    for (const repo of await withRepos(scene, 100)) {
      for (const number of [11, 12]) {
        await owner.pushes(repo, `ralph/${number}`, { [`${number}.txt`]: "\n" });
        await owner.opensPull(repo, `ralph/${number}`, { body: "🤖 ralph (nightly loop)" });
      }
    }
    const counts = [];
    for (let poll = 0; poll < 4; poll++) {
      const before = github.requests.length;
      await ralph.runs();
      counts.push(github.requests.length - before);
      clock.advance("2m");
    }
    const { stdout } = await ralph.exitsWith(0, "review", "--json");
    if (new Set(stdout.match(/repo-\d+\/pull\/\d+|app\/pull\/\d+/g)).size !== 200)
      throw new Error("ralph did not take all 200 pull requests for its own.");
    return { figure: `${counts.at(-1)} (${counts[0]} on the first run)`, met: counts.at(-1) <= 12 };
  });

/** The worst moment to label is just after a poll was answered. */
export const labelToStart = () =>
  onStage(
    async (scene) => {
      const { owner, ralph, github, model } = scene;
      await withRepos(scene, 5);
      const issue = await owner.filesIssue(APP, "Issue");
      const working = hang();
      model.queue(working);
      ralph.start("daemon");
      let labelledAt = 0;
      await afterPolls(github, 3, async () => {
        await owner.labels(issue, "ready");
        labelledAt = performance.now();
      });
      await working.reached;
      const seconds = (performance.now() - labelledAt) / 1000;
      return { figure: `${seconds.toFixed(1)} s`, met: seconds <= 15 };
    },
    { claude: REAL_CLAUDE },
  );

export const requestsPerIssue = () =>
  onStage(async ({ owner, ralph, github }) => {
    await owner.filesReadyIssue("Makes the labels and the log");
    await ralph.runs();
    const log = await owner.logIssue();
    for (let count = 0; count < 20; count++) await owner.filesReadyIssue("Issue");
    const before = github.requests.length;
    await ralph.runs();
    const onLog = ({ path, body }) =>
      /\/issues\/comments\//.test(path) ||
      path.endsWith(`/issues/${log.number}`) ||
      JSON.stringify(body ?? "").includes(log.nodeId);
    const each =
      github.requests.slice(before).filter((request) => request.kind !== "git" && !onLog(request)).length / 20;
    await checkPulls(owner, [APP], 21);
    return { figure: each.toFixed(1), met: each <= 8 };
  });

export const daemonMemory = () =>
  onStage(async (scene) => {
    const { ralph, github, clock } = scene;
    await withRepos(scene, 100);
    await ralph.runs();
    preload(scene, "hurry-clock.mjs");
    const daemon = ralph.start("daemon");
    const samples = [];
    for (let polls = 0; polls < 2000; polls += 50) {
      // One poll of 100 repos is five requests.
      await afterPolls(github, 50 * 5);
      samples.push(Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${daemon.child.pid}/status`, "utf8"))[1]) / 1024);
      github.requests.length = 0;
      clock.advance("1h");
    }
    const [early, late] = [samples.slice(5, 15), samples.slice(-10)].map(median);
    return {
      figure: `${Math.round(late)} MB (${Math.round(early)} MB around poll 500)`,
      met: late <= 150 && late <= early * 1.1,
    };
  });

/** ralph's own CPU because the stand-in's share of the wall time says nothing about GitHub's. */
export async function planAtScale() {
  const measure = (count) =>
    onStage(async (scene) => {
      const { world } = scene.github;
      const owner = world.user("owner");
      const repos = await withRepos(scene, 10);
      for (let index = 0; index < count; index++) {
        const body = index % 5 === 4 ? `After #${Math.ceil(index / 10)}` : "Do the thing.";
        addLabels(
          world,
          createIssue(world, scene.github.repo(repos[index % 10]), owner, { title: "Issue", body }),
          owner,
          ["ready"],
        );
      }
      preload(scene, "report-usage.mjs");
      const result = await scene.ralph.runs("--dry-run", "--json");
      const { queue, holds } = JSON.parse(result.stdout);
      if (queue.length + holds.length !== count) throw new Error("Not every issue was planned.");
      return usageIn(result).cpuMs;
    });
  // Start-up is taken off, since it would flatter the ratio.
  const none = await measure(0);
  const [small, large] = [(await measure(1000)) - none, (await measure(10_000)) - none];
  return {
    figure: `${(large / small).toFixed(1)}× (${Math.round(large)} ms against ${Math.round(small)} ms of CPU)`,
    met: large / small <= 12,
  };
}

/** Each issue has a log of its own, and every second one is in a fence. */
function pastedLog(issue: number): string {
  const line = (index) => `12:00:${index % 60} [INFO] worker_${issue} waiting for <job ${index}> at /srv/app.js | ok\n`;
  const log = Array.from({ length: 1200 }, (_, index) => line(index))
    .join("")
    .slice(0, 65_000);
  return issue % 2 ? log : `\`\`\`\n${log}\n\`\`\``;
}

export function longBodies() {
  const withWaiting = (textOf, measure) =>
    onStage(async (scene) => {
      const { owner, ralph, clock } = scene;
      const { number } = await owner.filesIssue(APP, "Comes first");
      for (let index = 0; index < 50; index++)
        await owner.filesReadyIssue("Issue", `After #${number}\n\n${textOf(index)}`);
      for (let run = 0; run < 2; run++) {
        await ralph.runs();
        clock.advance("2m");
      }
      const { holds } = JSON.parse((await ralph.runs("--dry-run", "--json")).stdout);
      if (holds.filter(({ reason }) => reason === "dependency-open").length !== 50)
        throw new Error("Not every issue waits.");
      preload(scene, "report-usage.mjs");
      return measure(async () => ({ ms: usageIn(await ralph.runs()).cpuMs }));
    });
  return withWaiting(pastedLog, (long) =>
    withWaiting(
      () => "Do the thing.",
      async (short) => {
        const [ours, theirs] = await sideBySide(7, long, short);
        return ratio(ours, theirs, 1.5);
      },
    ),
  );
}
