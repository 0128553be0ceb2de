// Opens what version 1 left behind with the code under test. The recordings are in support/release-1/.
// These tests see ralph only through its commands and the stand-ins, so they hold however the data is stored.
import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { addProgram } from "../setup/machine.ts";
import { FAKE_CLAUDE } from "../support/model/model.ts";
import { bash, commit, costing } from "../support/model/turns.ts";
import { startPhone } from "../support/phone.ts";
import { restoreRecording } from "../support/recording/recording.ts";
import { readJson, SHOP } from "../support/recording/shared.ts";
import { done, type Scene } from "../support/scene.ts";
import { quickTest as test, useLauncher } from "../support/world.ts";

const BRANCH = "ralph/1-do-the-work";
const OLD_SUMMARY = "Summary from before the upgrade.";
const OLD_ANSWER = "Answer from before the upgrade";

/** The repos whose job ends in a new pull request, with the files that its branch adds. */
const NEW_PULLS = {
  "acme/refused": ["work.txt"],
  "acme/failing": ["work.txt"],
  "acme/running": ["work.txt"],
  "acme/collect": ["uncommitted.txt", "work.txt"],
  "acme/check": ["work.txt"],
  "acme/verify": ["work.test.js", "work.txt"],
  "acme/repair-waiting": ["work.txt"],
  "acme/repair-collect": ["work.txt"],
  "acme/push": ["work.txt"],
  "acme/push-opened": ["work.txt"],
  "acme/interrupted": ["work.txt"],
};

const ralphsPosts = (posts) => posts.map(({ body }) => body).filter((body) => body.startsWith("🤖"));
const occurrences = (text: string, part: string) => text.split(part).length - 1;
const visibleText = (body: string) => body.replace(/<!--.*?-->/g, "");

test("version 1's pause and gate still hold, and its jobs finish with no second session or post", async ({ scene }) => {
  const { owner, agent, ralph, github, clock } = scene;
  const phone = await startPhone();
  const { status } = await restoreRecording("jobs", scene, phone.url);

  const { paused, paused_until, usage } = status;
  expect(await readJson(ralph, "status")).toMatchObject({
    ...{ paused, paused_until },
    usage: {
      week: usage.week,
      tonight: usage.tonight,
      gate: { open: false, cause: "plan-limit", until: usage.gate.until },
    },
  });
  expect((await ralph.plans()).queue).toEqual([]);
  expect((await ralph.exitsWith(0, "logs", "acme/check#1")).stdout).toContain("work.txt");

  // With the gate closed no session can start, so all of this is done from what version 1 saved.
  await ralph.exitsWith(0, "resume");
  await owner.comments({ repo: "acme/refused", number: 1 }, "The rule is gone.");
  const { holds } = await readJson(ralph, "run");
  expect(holds.filter(({ reason }) => reason === "gate").map(({ repo }) => repo)).toEqual(
    expect.arrayContaining(["acme/repair-waiting", "acme/interrupted"]),
  );
  expect([agent.sessions(), phone.alerts()]).toEqual([0, []]);
  await expectQuestionsAsked(scene);
  await expectRevisionsPublished(scene);
  expect(await owner.digest("acme/log")).toContain("⏸ acme/interrupted#1");

  // The next evening the gate is open, and the quiet hours have not begun.
  clock.advance("22h");
  agent.does(bash("git rm -q bug.txt && git commit -qm 'Remove the bug'"), done());
  agent.does(done({ summary: OLD_SUMMARY }));
  await ralph.runs();
  expect(agent.sessions()).toBe(2);
  const [repair] = scene.model.sessions;
  for (const text of ["Issue text from before the upgrade.", "The bug that verify found.", OLD_SUMMARY])
    expect(repair.prompt).toContain(text);
  await expectPullsOpened(scene);
  const alerts = phone
    .alerts()
    .map(({ body }) => body)
    .join("\n");
  for (const text of ["GitHub refused the push", "Resource not accessible", "acme/interrupted/issues/1"])
    expect(occurrences(alerts, text), text).toBe(1);

  const writes = github.writes().length;
  expect(await readJson(ralph, "run")).toMatchObject({ events: [] });
  expect(github.writes().slice(writes)).toEqual([]);
});

async function expectQuestionsAsked({ owner }: Scene): Promise<void> {
  for (const repo of ["acme/announce", "acme/announce-posted"]) {
    const issue = { repo, number: 1 };
    expect(ralphsPosts(await owner.commentsOn(issue)), repo).toEqual([expect.stringContaining("Red or blue?")]);
    expect(await owner.labelsOn(issue), repo).toEqual(["needs-decision"]);
  }
}

async function expectRevisionsPublished({ owner }: Scene): Promise<void> {
  const pull = (repo: string) => ({ repo, number: 2 });
  const comments = async (repo: string) => ralphsPosts(await owner.commentsOn(pull(repo)));
  const replies = async (repo: string) => ralphsPosts(await owner.inlineCommentsOn(pull(repo)));
  const answer = expect.stringContaining(OLD_ANSWER);
  expect([await comments("acme/revision"), await replies("acme/revision")]).toEqual([[answer], [answer]]);
  expect((await comments("acme/revision"))[0]).toContain("`lint`");
  expect(await owner.files("acme/revision", BRANCH)).toContain("cache.txt");
  expect(await comments("acme/revision-announce")).toEqual([]);
  expect(await replies("acme/revision-announce")).toEqual([answer, answer]);

  expect(await comments("acme/conflict")).toEqual([expect.stringContaining("Kept both.")]);
  expect(await owner.file("acme/conflict", "work.txt", BRANCH)).toBe("both\n");
  expect(await comments("acme/merge")).toHaveLength(1);
  for (const repo of ["acme/conflict", "acme/merge"])
    expect((await owner.commits(repo, BRANCH)).at(-1).parents, repo).toContain(await owner.tip(repo, "main"));
}

async function expectPullsOpened({ owner }: Scene): Promise<void> {
  for (const [repo, files] of Object.entries(NEW_PULLS)) {
    const issue = { repo, number: 1 };
    const pulls = await owner.pulls(repo, { state: "all" });
    expect(pulls, repo).toMatchObject([{ head: BRANCH, draft: false }]);
    for (const text of [OLD_SUMMARY, "Verified", "$0.5"]) expect(visibleText(pulls[0].body), repo).toContain(text);
    expect(await owner.files(repo, BRANCH), repo).toEqual(["README.md", ...files]);
    expect(await owner.labelsOn(issue), repo).toEqual([]);
    // Version 1 reported the refused push.
    expect(ralphsPosts(await owner.commentsOn(issue)), repo).toHaveLength(repo === "acme/refused" ? 1 : 0);
  }
  expect((await owner.pulls("acme/verify"))[0].body).toContain("work.test.js");
}

test("a session that version 1's daemon was killed in goes on from its commits and its files", async ({ scene }) => {
  const { owner, agent, ralph, clock } = scene;
  await restoreRecording("daemon", scene);
  clock.advance("10m");
  expect(await readJson(ralph, "status")).toMatchObject({ running: [], daemon: null });

  agent.commits("rest.txt");
  await ralph.runs();
  const pulls = await owner.pulls(SHOP);
  expect([agent.sessions(), pulls]).toMatchObject([1, [{ title: "Add a cart" }]]);
  expect(await owner.files(SHOP, pulls[0].head)).toEqual(["README.md", "rest.txt", "uncommitted.txt", "work.txt"]);
  expect(await owner.commentsOn({ repo: SHOP, number: 1 })).toHaveLength(1);
});

test("a rate limit and a lost database that version 1 noted still hold work back", async ({ scene }) => {
  const { ralph, github, clock } = scene;
  await restoreRecording("waits", scene);
  const requests = github.requests.length;
  expect(await readJson(ralph, "run")).toMatchObject({ ended: "rate-limited" });
  expect(github.requests).toHaveLength(requests);

  clock.advance("31m");
  expect(await ralph.plans()).toMatchObject({ queue: [{ number: 1 }], holds: [{ number: 3, reason: "gate" }] });
});

test.for(["with", "without"])("version 1's posts are understood %s its database", async (database, { scene }) => {
  const { owner, agent, model, ralph, clock } = scene;
  const { review, stats } = await restoreRecording("posts", scene);
  const item = (number: number) => ({ repo: SHOP, number });
  const [draftIssue, planIssue, exportIssue, cartPull, draftPull, themePull] = [2, 4, 5, 7, 8, 9].map(item);
  const [oldCart, oldLog] = [await owner.pull(cartPull), await owner.logIssue(SHOP)];
  const [oldDigest] = await owner.digests(SHOP);
  if (database === "without") ralph.losesDatabase();
  else expect(await readJson(ralph, "stats")).toMatchObject({ total: stats.total, questions: stats.questions });

  const { questions, repos } = await readJson(ralph, "review");
  expect(questions).toMatchObject(review.questions);
  const verifiedPulls = ([{ pulls }]) => Object.fromEntries(pulls.map(({ number, verified }) => [number, verified]));
  expect(verifiedPulls(repos)).toEqual(verifiedPulls(review.repos));

  // The same night, but after the window has closed.
  clock.advance("11h");
  await owner.edits(cartPull, { body: oldCart.body.replace("<sub>", "A note by the owner.\n\n<sub>") });
  await owner.comments(cartPull, "Add a discount.");
  await owner.reacts(await owner.lastCommentOn(themePull));
  await owner.comments(draftIssue, "Remove it.");
  await owner.reacts(await owner.lastCommentOn(planIssue));
  await owner.comments(exportIssue, "yes");
  agent.replies("Added", costing({ output: 20_000 }, commit("discount.txt")));
  agent.replies("It is red");
  agent.does(bash("git mv bug.txt search.txt && git commit -qm 'Remove the bug'"), done());
  agent.does(done());
  agent.commits("export.txt");
  await ralph.runs();

  expect(model.sessions.map(({ prompt }) => prompt)).toEqual([
    expect.stringContaining("Add a discount."),
    expect.stringMatching(/Red or blue\?[\s\S]*Make it prettier/),
    expect.stringContaining("Remove it."),
    expect.stringMatching(/Bill monthly or yearly\?[\s\S]*Monthly/),
    expect.stringMatching(/CSV or JSON\?[\s\S]*yes/),
  ]);
  expect(ralphsPosts(await owner.inlineCommentsOn(cartPull))).toHaveLength(1);
  expect(await owner.files(SHOP, "ralph/4-add-a-paid-plan")).toContain("plan.txt");
  for (const parked of [themePull, draftIssue, planIssue, exportIssue])
    expect(await owner.labelsOn(parked)).toEqual([]);

  const cart = await owner.pull(cartPull);
  const oldRevision = /^- (\w{7}: .*)$/m.exec(oldCart.body)[1];
  const parts = ["Closes #1", "Added the cart.", "The look on a phone", "A note by the owner.", "Verified"];
  for (const part of [...parts, oldRevision, `${cart.sha.slice(0, 7)}: `])
    expect(occurrences(visibleText(cart.body), part), part).toBe(1);
  // Version 1 spent $2.00 on it.
  expect(visibleText(cart.body).match(/\$[\d.]+/g)).toEqual(["$2.50"]);
  const mended = await owner.pull(draftPull);
  expect(mended).toMatchObject({ draft: false, body: expect.not.stringContaining("Verification failed") });

  const digests = await owner.digests(SHOP);
  expect(digests).toMatchObject([{ id: oldDigest.id }]);
  const oldHeadlines = visibleText(oldDigest.body).match(/^\S+ acme\/shop#\d+ — .*\S/gm);
  expect(oldHeadlines).toHaveLength(10);
  // A new entry about the same subject may have the same headline, so only those of new pull requests are counted.
  for (const line of oldHeadlines) expect(digests[0].body).toContain(line);
  for (const line of oldHeadlines.filter((it) => it.startsWith("✅")))
    expect(occurrences(digests[0].body, line), line).toBe(1);
  expect(digests[0].body).toContain((await owner.pulls(SHOP)).at(-1).url);
  expect(digests[0].body).toContain("Tonight's allowance of 10 points is used.");

  const logs = (await owner.issues(SHOP)).filter(({ title }) => title === oldLog.title);
  expect(logs).toMatchObject([{ number: oldLog.number, body: expect.not.stringContaining("CSV or JSON?") }]);
});

test("the config and the token from version 1's init turn an issue into a pull request", async ({ scene }) => {
  const { owner, agent, ralph } = scene;
  const phone = await startPhone();
  await restoreRecording("config", scene, phone.url);
  // The owner's first run after the upgrade, as it would really start.
  useLauncher(scene);
  // Spares the test a wait of a second before each write.
  writeFileSync(ralph.configFile, readFileSync(ralph.configFile, "utf8").replace("# write_gap: 1s", "write_gap: 0"));
  // The config leaves `claude` to be found on the PATH.
  writeFileSync(addProgram(scene, "claude", ""), readFileSync(FAKE_CLAUDE));
  delete ralph.env.GH_TOKEN;

  await owner.filesReadyIssue("Add a cart", "", SHOP);
  agent.commits("cart.txt");
  await ralph.runs();
  expect(await owner.pulls(SHOP)).toMatchObject([{ body: expect.stringMatching(/Verified.*\.\/gradlew test/) }]);
  expect(phone.requests).toMatchObject([{ path: "/topic" }]);
});

test("version 1's loop history is listed and shown", async ({ scene }) => {
  const { ralph } = scene;
  const { history } = await restoreRecording("loop", scene);
  expect(await readJson(ralph, "history")).toMatchObject(history);
  const { stdout } = await ralph.exitsWith(0, "history", history[1].id);
  for (const text of ["Build the cart", "Wrote the cart."]) expect(stdout).toContain(text);
});
