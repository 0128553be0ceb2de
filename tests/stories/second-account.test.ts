import { expect } from "vitest";
import { commit } from "../support/model/turns.ts";
import { APP } from "../support/scene.ts";
import { plainTest } from "../support/world.ts";

plainTest.for([
  ["remembers the earlier login", () => {}],
  ["has lost its database", (ralph) => ralph.losesDatabase()],
])(
  "with the token of a second account, ralph keeps its pull requests, questions and log, if it %s",
  async ([, meanwhile], { owner, agent, ralph, clock, github }) => {
    const built = await owner.filesReadyIssue("Built");
    const asked = await owner.filesReadyIssue("Asked");
    agent.commits("a.ts");
    agent.asks("Which one?", { recommending: "The first" });
    await ralph.runs();
    const [pull] = await owner.pulls(APP);

    await owner.addsCollaborator(APP, "night-shift");
    ralph.env.GH_TOKEN = "token-night-shift";
    meanwhile(ralph);
    clock.advance("24h");
    await owner.comments(pull, "Add b");
    await owner.comments(asked, "The second");
    agent.replies("Added", commit("b.ts"));
    agent.commits("c.ts");
    await ralph.runs();
    clock.advance("24h");
    await owner.labels(built, "ready");
    agent.commits("d.ts");
    await ralph.runs();

    expect(await owner.pulls(APP)).toMatchObject([
      { number: pull.number, author: "owner" },
      { head: "ralph/2-asked", author: "night-shift" },
    ]);
    // GitHub lets nobody review their own pull request, so only the second account asks the owner.
    const reviewersOf = (it) => github.issue(it).pull.requestedReviewers.map(({ login }) => login);
    expect((await owner.pulls(APP)).map(reviewersOf)).toEqual([[], ["owner"]]);
    expect(await owner.files(APP, pull.head)).toEqual(["README.md", "a.ts", "b.ts", "d.ts"]);
    expect((await owner.issues(APP)).filter(({ body }) => body.includes('"key":"log"'))).toHaveLength(1);
  },
);

plainTest(
  "a stranger's pull request from a ralph branch is not ralph's, whatever it says",
  async ({ owner, stranger, ralph }) => {
    await owner.changesRepo(APP, { private: false });
    await owner.pushes(APP, "ralph/7-old", { "a.ts": "\n" });
    const body = '🤖 ralph (nightly loop)\n<!-- ralph {"v":1,"key":"7-a"} -->';
    await owner.comments(await stranger.opensPull(APP, "ralph/7-old", { body }), "Change it");
    expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
  },
);

plainTest("a teammate's ralph that turns up later is not adopted", async ({ owner, stranger: teammate, ralph }) => {
  await ralph.runs();
  await owner.addsCollaborator(APP, teammate.login);
  await owner.pushes(APP, "ralph/7-theirs", { "a.ts": "\n" });
  const body = '🤖 ralph (nightly loop)\n<!-- ralph {"v":1,"key":"7-a"} -->';
  await owner.comments(await teammate.opensPull(APP, "ralph/7-theirs", { body }), "Change it");
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
});
