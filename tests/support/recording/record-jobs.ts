// The recording "jobs": an unfinished job in each stage, a closed gate, a pause and unsent alerts.
// Each job has a repo of its own, named after its state, so that a run on one repo leaves the other jobs as they are.
import { readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { bash, commit, costing, misbehave, planLimit, write } from "../model/turns.ts";
import { done, type Scene } from "../scene.ts";
import { killWhen, runUntilRequest, runUntilStage } from "./kills.ts";
import { readJson, VERIFY } from "./shared.ts";

const LOG = "acme/log";
const NEW_PULL = "POST /repos/{owner}/{repo}/pulls";
const NEW_REPLY = /^POST .*\/replies$/;
const HOUR = 3_600_000;

const work = () => costing({ output: 20_000 }, commit("work.txt"));
const finished = () => done({ summary: "Summary from before the upgrade.", unchecked: ["The look on a phone"] });

/** By repo. Each starts with the ready issue #1. */
const JOBS: Record<string, (scene: Scene, repo: string) => Promise<unknown>> = {
  async "acme/refused"({ agent, ralph, github }, repo) {
    github.repo(repo).ruleset = { refs: /ralph/ };
    agent.does(work(), finished());
    await ralph.runs(repo);
  },
  async "acme/failing"({ agent, ralph, github }, repo) {
    github.intercept(NEW_PULL, { kind: "answer", status: 403, body: { message: "Resource not accessible" } });
    agent.does(work(), finished());
    await ralph.failsToRun(repo);
  },
  // The session has ended, and only its transcript says so.
  async "acme/running"(scene, repo) {
    scene.agent.does(work(), misbehave({ do: "linger" }), finished());
    const reported = nextResultInTranscript(scene);
    await killWhen(scene, scene.ralph.start("run", repo), reported);
  },
  async "acme/collect"(scene, repo) {
    scene.agent.does(work(), write("uncommitted.txt", "Not committed yet.\n"), finished());
    await runUntilStage(scene, repo, "collect");
  },
  async "acme/check"(scene, repo) {
    scene.agent.does(work(), finished());
    await runUntilStage(scene, repo, "check");
  },
  async "acme/verify"(scene, repo) {
    scene.agent.does(work(), commit("work.test.js", 'test.skip("works", () => {});\n'), finished());
    await runUntilStage(scene, repo, "verify");
  },
  async "acme/repair-waiting"(scene, repo) {
    scene.agent.does(work(), commit("bug.txt", "The bug that verify found.\n"), finished());
    await runUntilStage(scene, repo, "attempt");
  },
  async "acme/repair-collect"(scene, repo) {
    scene.agent.does(work(), commit("bug.txt"), finished());
    scene.agent.does(bash("git rm -q bug.txt && git commit -qm 'Remove the bug'"), done({ summary: "Removed it." }));
    await runUntilStage(scene, repo, "collect", { attempts: 2 });
  },
  async "acme/push"(scene, repo) {
    scene.agent.does(work(), finished());
    await runUntilRequest(scene, repo, "before", "git push");
  },
  async "acme/push-opened"(scene, repo) {
    scene.agent.does(work(), finished());
    await runUntilRequest(scene, repo, "after", NEW_PULL);
  },
  async "acme/announce"(scene, repo) {
    scene.agent.asks("Red or blue?", { recommending: "Red", after: [work()] });
    await runUntilRequest(scene, repo, "before", { method: "POST", path: `/repos/${repo}/issues/1/comments` });
  },
  async "acme/announce-posted"(scene, repo) {
    scene.agent.asks("Red or blue?", { recommending: "Red" });
    await runUntilRequest(scene, repo, "after", { method: "POST", path: `/repos/${repo}/issues/1/comments` });
  },
  async "acme/revision"(scene, repo) {
    const { owner, agent, ralph } = scene;
    const pull = await openPull(scene, repo);
    await owner.setsStatus(repo, pull.sha, "failure", { context: "lint", description: "A line is too long" });
    await owner.setsStatus(repo, pull.sha, "pending");
    await ralph.runs(repo);
    await owner.setsStatus(repo, pull.sha, "success");
    await owner.comments(pull, "Add a cache.");
    await owner.reviews(pull, { comments: [{ path: "work.txt", line: 1, body: "Explain this line." }] });
    agent.replies("Answer from before the upgrade", commit("cache.txt"));
    await runUntilRequest(scene, repo, "before", "git push");
  },
  async "acme/revision-announce"(scene, repo) {
    const pull = await openPull(scene, repo);
    const comments = ["Explain this line.", "Add a cache."].map((body) => ({ path: "work.txt", line: 1, body }));
    await scene.owner.reviews(pull, { comments });
    scene.agent.replies("Answer from before the upgrade", commit("cache.txt"));
    await runUntilRequest(scene, repo, "after", NEW_REPLY);
  },
  async "acme/conflict"(scene, repo) {
    await openPull(scene, repo);
    await scene.owner.pushes(repo, "main", { "work.txt": "theirs\n" });
    scene.agent.does(commit("work.txt", "both\n"), done({ summary: "Kept both." }));
    await runUntilStage(scene, repo, "collect");
  },
  async "acme/merge"(scene, repo) {
    const { owner, github } = scene;
    await openPull(scene, repo);
    await owner.pushes(repo, "main", { "work.txt": "theirs\n" });
    // The conflict is gone by the time ralph fetches, so git merges without the agent.
    const withdraw = () => owner.pushes(repo, "main", { "work.txt": null, "theirs.txt": "theirs\n" });
    github.intercept("git fetch", { kind: "before", run: withdraw });
    await runUntilStage(scene, repo, "verify", { attempts: 0 });
  },
  // Last, because it closes the gate. Killed before the digest, so its event is still to be told.
  async "acme/interrupted"(scene, repo) {
    const { agent, model, clock } = scene;
    // In the quiet hours, the gate's alert waits without being tried.
    clock.advance("2h");
    agent.does(work(), () => Object.assign(model.usage, { week: 24 }), planLimit(clock.now() + 3 * HOUR));
    await runUntilRequest(scene, repo, "before", /^PATCH \/repos\/acme\/log\/issues\/comments\//);
  },
};

export async function recordJobs(scene: Scene, phone: { url: string; status: number }) {
  const { owner, ralph } = scene;
  phone.status = 503;
  ralph.configure({
    repos: [LOG, ...Object.keys(JOBS).map((name) => ({ name, setup: "true", verify: VERIFY }))],
    ...{ digest: { repo: LOG }, review: { settle: 0 }, notify: { webhook: phone.url } },
  });
  for (const repo of [LOG, ...Object.keys(JOBS)]) await owner.createsRepo(repo, { private: true });
  for (const [repo, leaveUnfinished] of Object.entries(JOBS)) {
    await owner.filesReadyIssue("Do the work", "Issue text from before the upgrade.", repo);
    await leaveUnfinished(scene, repo);
  }
  await ralph.exitsWith(0, "stop");
  await ralph.exitsWith(0, "pause", "--for", "8h");
  return { status: await readJson(ralph, "status") };
}

async function openPull({ owner, agent, ralph }: Scene, repo: string) {
  agent.does(work(), finished());
  await ralph.runs(repo);
  return (await owner.pulls(repo))[0];
}

/** Settles when one more transcript has a session's result than now. */
function nextResultInTranscript({ ralph }: Scene): Promise<void> {
  const logs = join(ralph.state, "logs");
  const countResults = () =>
    readdirSync(logs, { recursive: true, encoding: "utf8" })
      .filter((path) => path.endsWith(".jsonl"))
      .filter((path) => readFileSync(join(logs, path), "utf8").includes('"type":"result"')).length;
  const before = countResults();
  return new Promise((resolve) => {
    const watcher = watch(logs, { recursive: true }, () => {
      if (countResults() > before) resolve(watcher.close());
    });
  });
}
