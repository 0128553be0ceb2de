// Kills that matter only if the right thing happens next, which few seeds bring about.
import { expect } from "vitest";
import { commit } from "../support/model/turns.ts";
import { APP } from "../support/scene.ts";
import { quickTest } from "../support/world.ts";

async function runUntilKilledAfter(match, { ralph, github }) {
  const run = ralph.start("run");
  github.intercept(match, { kind: "after", run: () => Promise.all([run.kill(), run.ended]) });
  expect(await run.ended).toMatchObject({ signal: "SIGKILL" });
  await github.settled();
}

quickTest("a digest that was posted just before a kill is not told again the next night", async ({ scene }) => {
  const { owner, agent, ralph, clock } = scene;
  await owner.filesReadyIssue("Export a bundle");
  agent.commits("bundle.ts");
  await runUntilKilledAfter("POST /repos/{owner}/{repo}/issues/{issue_number}/comments", scene);
  expect(await owner.digest()).toContain("✅ acme/app#1");

  clock.advance("24h");
  await ralph.runs();
  expect(await owner.digests()).toHaveLength(1);
});

quickTest("a commit that was pushed just before a kill, and then force-pushed away, stays away", async ({ scene }) => {
  const { owner, agent, ralph } = scene;
  await owner.filesReadyIssue("Export a bundle");
  agent.commits("bundle.ts");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  await owner.comments(pull, "Add a cache.");
  agent.replies("Added.", commit("cache.ts"));
  await runUntilKilledAfter("git push", scene);

  await owner.pushes(APP, pull.head, { "better.ts": "export {};\n" }, { from: pull.sha, force: true });
  await ralph.runs();
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "better.ts", "bundle.ts"]);
  expect(agent.sessions()).toBe(2);
});

quickTest("a kill between two label changes leaves no `ready` behind, even without the database", async ({ scene }) => {
  const { owner, agent, ralph } = scene;
  const issue = await owner.filesReadyIssue("Add a paid plan");
  agent.asks("Bill monthly or yearly?", { recommending: "Monthly" });
  await runUntilKilledAfter("POST /repos/{owner}/{repo}/issues/{issue_number}/labels", scene);
  ralph.losesDatabase();

  await ralph.runs();
  expect(await owner.labelsOn(issue)).toEqual(["needs-decision"]);
  expect(await owner.commentsOn(issue)).toHaveLength(1);
});
