import { expect } from "vitest";
import { person } from "../support/github/person.ts";
import { commit } from "../support/model/turns.ts";
import { plantPulls } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

const green = { jobs: [{ name: "test", conclusion: "success" }] };
const statsOf = async (ralph) => JSON.parse((await ralph.exitsWith(0, "stats", "--json")).stdout);
const pullsOf = async (owner) => (await owner.pulls(APP)).sort((a, b) => a.number - b.number);

test("stats show what became of each group, and how long the owner's morning took", async ({ scene }) => {
  const { owner, agent, ralph, github, clock } = scene;
  ralph.configureRepo(APP, { verify: "true" });
  github.recordWorkflowRun(APP, "main", green);
  for (const name of ["unwanted", "plain", "touched-up", "risky"]) {
    await owner.filesReadyIssue(name);
    agent.commits(name, name === "risky" ? "line\n".repeat(200) : name);
  }
  await ralph.runs();
  expect(await owner.digest()).toContain("Need care (4)");
  const [unwanted, plain, touchedUp, risky] = await pullsOf(owner);
  for (const { head } of [unwanted, plain, touchedUp, risky]) github.recordWorkflowRun(APP, head, green);
  clock.advance("12h");
  await ralph.runs();
  expect(await owner.digest()).toMatch(/Quick merges \(3\).*Need care \(1\)/s);

  await owner.closes(unwanted);
  clock.advance("2m");
  await owner.merges(plain, "squash");
  clock.advance("10m");
  await owner.reviews(risky, { comments: [{ path: "risky", line: 1, body: "One line will do." }] });
  // ralph answers under the owner's login in the middle of the sitting.
  clock.advance("3m");
  agent.replies("Shortened", commit("risky", "line\n"));
  await ralph.runs();
  github.recordWorkflowRun(APP, risky.head, green);
  await ralph.runs();
  expect(await owner.digest()).toContain("Quick merges (2)");
  await owner.pushes(APP, touchedUp.head, { "touched-up": "better" });
  clock.advance("3m");
  await owner.merges(touchedUp);
  clock.advance("2m");
  await owner.merges(risky);

  const { stdout } = await ralph.exitsWith(0, "stats");
  expect(stdout).toMatch(/Review time +~7 min per merged PR \(an estimate, from 3 of 3\)/);
  expect(stdout).toMatch(
    /quick +1 +1 +1 +0 +~4 min \(2 PRs\)\n +care +0 +1 +0 +0 +~12 min \(1 PR\)\n +wait +0 +0 +0 +0/,
  );
});

test("a sitting spans repos, and leaves out strangers, bots and what GitHub merges later", async ({ scene }) => {
  const { owner, stranger, ralph, github, clock } = scene;
  const site = await owner.createsRepo("acme/site", { private: false });
  ralph.configureRepo(site);
  ralph.configure({ trust: ["helper[bot]"] });
  const [first] = await plantPulls(scene, [{ "a.txt": "\n" }]);
  const [armed, queued] = await plantPulls(scene, [{ "b.txt": "\n" }, { "c.txt": "\n" }], site);
  await owner.addsCollaborator(APP, "colleague");
  await owner.addsCollaborator(site, "colleague");
  const colleague = person(github, "colleague");

  await owner.merges(first);
  expect((await statsOf(ralph)).review_estimate).toEqual({ minutes_per_merged: null, based_on: 0 });
  await colleague.comments(first, "Thanks");
  for (const other of [stranger, person(github, "helper[bot]")]) await other.comments(armed, "Looks good");
  await owner.reviews(armed, { body: "Never sent", draft: true });
  clock.advance("4m");
  await owner.armsAutoMerge(armed);
  clock.advance("4m");
  await colleague.enqueues(queued);
  clock.advance("2h");
  await owner.setsStatus(site, armed.head, "success");
  await colleague.merges(queued);

  const { merged, review_estimate } = await statsOf(ralph);
  expect([merged, review_estimate.based_on, Math.round(review_estimate.minutes_per_merged)]).toEqual([3, 2, 6]);
});

test("a merge of the base is no revision, and a lost database leaves the group unknown", async ({ scene }) => {
  const { owner, agent, ralph, clock } = scene;
  ralph.configure({ review: { settle: 0 } });
  ralph.configureRepo(APP, { verify: "true" });
  for (const name of ["a.txt", "b.txt"]) {
    await owner.filesReadyIssue(name);
    agent.commits(name, "ralph's\n");
  }
  await ralph.runs();
  const [updated, revised] = await pullsOf(owner);
  await owner.pushes(APP, "main", { "a.txt": "the owner's\n" });
  agent.commits("a.txt", "both\n");
  await ralph.runs();
  await owner.merges(updated);
  expect(await statsOf(ralph)).toMatchObject({
    per_merged: { revisions: 1 },
    groups: { quick: { merged_unchanged: 1, merged_revised: 0, waiting: 1 } },
  });

  ralph.losesDatabase();
  clock.advance("1d");
  await owner.comments(revised, "Add c");
  agent.replies("Added", commit("c.txt"));
  await ralph.runs();
  await ralph.runs();
  expect(await owner.digest()).toContain("Quick merges (1)");
  await owner.merges(revised);
  expect((await ralph.exitsWith(0, "stats")).stdout).toMatch(/quick +0 +0 +0 +0 .*not recorded +1 +1 +0 +0/s);
});
