import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, commit, report } from "../support/model/turns.ts";
import { pullTest } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest } from "../support/world.ts";

const NOTHING_WRONG = report({ outcome: "no_change", summary: "It passes for me." });
const NO_BUG = "! grep -rs BUG --include='*.ts' .";

/** `switches` is a folder that setup and verify can write to, and `set` creates or removes a file there. */
const test = plainTest.extend({
  switches: async ({ dir }, use) => {
    const folder = join(dir, "switches");
    mkdirSync(folder);
    const set = (name, on) => (on ? writeFileSync(join(folder, name), "") : rmSync(join(folder, name)));
    await use({ folder, set });
  },
});

test("while setup fails during verification, nothing is pushed and no verdict is given", async ({
  owner,
  agent,
  ralph,
  clock,
  switches,
}) => {
  const setup = `if test -e ${switches.folder}/outage; then echo 503 Service Unavailable; exit 1; fi`;
  ralph.configureRepo(APP, { setup, verify: NO_BUG });
  const outage = () => switches.set("outage", true);
  await owner.filesReadyIssue("Issue");
  agent.does(commit("a.ts"), outage, done());
  await ralph.failsToRun();
  expect(await owner.branches(APP)).toEqual(["main"]);
  expect(await owner.digest()).toMatch(/Its work is saved, but ralph could not run `verify`.*503 Service Unavailable/);

  switches.set("outage", false);
  clock.advance("6m");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect([agent.sessions(), pull.body]).toEqual([1, expect.stringContaining("**Verified:**")]);

  await owner.comments(pull, "Add b");
  agent.replies("Added", commit("b.ts", "BUG\n"), outage);
  await ralph.failsToRun();
  expect(await owner.pull(pull)).toMatchObject({ sha: pull.sha, body: pull.body });
});

test("a verify that fails once by chance is run again, and called flaky", async ({ owner, agent, ralph, switches }) => {
  ralph.configureRepo(APP, { verify: `if rm ${switches.folder}/unlucky; then echo Timed out; exit 1; fi` });
  switches.set("unlucky", true);
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  expect(await owner.pulls(APP)).toMatchObject([
    { draft: false, body: expect.stringMatching(/Verified, but flaky[\s\S]*Timed out/) },
  ]);
  expect([agent.sessions(), await owner.digest()]).toEqual([1, expect.stringContaining("`verify` is flaky")]);
  expect(await owner.digest()).toMatch(/Need care[\s\S]*passed only when it was run again/);
});

test("a commit that fails twice, and passes after a repair that changed nothing, is flaky too", async ({
  owner,
  agent,
  ralph,
  switches,
}) => {
  ralph.configureRepo(APP, { verify: `test ! -e a.ts || ! { rm ${switches.folder}/1 || rm ${switches.folder}/2; }` });
  for (const name of ["1", "2"]) switches.set(name, true);
  const issue = await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  agent.does(NOTHING_WRONG);
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(pull.body).toMatch(/✅ \*\*Verified, but flaky[\s\S]*The repair attempt said/);
  expect([pull.draft, await owner.labelsOn(issue), await owner.labelsOn(pull)]).toEqual([false, [], []]);
});

test("while the program that verify needs is missing, nothing is pushed", async ({ owner, agent, ralph }) => {
  ralph.configureRepo(APP, { verify: "no-such-runner test" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.failsToRun();
  expect(await owner.branches(APP)).toEqual(["main"]);
  expect(await owner.digest()).toMatch(/cannot be run: .*no-such-runner: command not found/);
});

test("a base that has been mended no longer excuses a failure", async ({ owner, agent, ralph }) => {
  ralph.configureRepo(APP, { verify: NO_BUG });
  await owner.pushes(APP, "main", { "x.ts": "BUG\n" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  await owner.pushes(APP, "main", { "x.ts": "fine\n" });
  await owner.comments(pull, "Add b");
  agent.replies("Added", commit("b.ts", "BUG\n"));
  agent.commits("b.ts", "fine\n");
  await ralph.runs();
  expect((await owner.pull(pull)).body).toMatch(/\*\*Verified:\*\*[\s\S]*Repaired after/);
});

test("a base that fails once by chance does not excuse a broken change", async ({ owner, agent, ralph, switches }) => {
  ralph.configureRepo(APP, { verify: `${NO_BUG} && ! rm ${switches.folder}/unlucky` });
  switches.set("unlucky", true);
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts", "BUG\n");
  agent.commits("a.ts", "fine\n");
  await ralph.runs();
  expect((await owner.pulls(APP))[0].body).toContain("Repaired after a failed verification");
});

test("a pull request that mended a broken base gets no commit that fails", async ({
  owner,
  agent,
  ralph,
  switches,
}) => {
  ralph.configureRepo(APP, { verify: `${NO_BUG} && test -d ${switches.folder}` });
  await owner.pushes(APP, "main", { "a.ts": "BUG\n" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts", "fine\n");
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  await owner.comments(pull, "Add b");
  agent.replies("Added", commit("b.ts", "BUG\n"));
  agent.does(report({ outcome: "blocked", summary: "No idea." }));
  await ralph.runs();
  expect([(await owner.pull(pull)).sha, await owner.labelsOn(pull)]).toEqual([pull.sha, ["needs-attention"]]);
});

test.for([
  ["a comment", (owner, _issue, pull) => owner.comments(pull, "Is it still failing?")],
  ["a new `ready`", (owner, issue) => owner.labels(issue, "ready")],
])("%s brings a fresh verdict on the same commit", async ([, release], { owner, agent, ralph, switches }) => {
  ralph.configureRepo(APP, { verify: `test ! -e a.ts || test ! -e ${switches.folder}/broken` });
  switches.set("broken", true);
  const mends = () => switches.set("broken", false);
  const issue = await owner.filesReadyIssue("Issue");
  agent.commits("a.ts");
  agent.does(NOTHING_WRONG);
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(pull.draft).toBe(true);
  await release(owner, issue, pull);
  agent.does(mends, NOTHING_WRONG);
  await ralph.runs();
  expect(await owner.pull(pull)).toMatchObject({
    ...{ sha: pull.sha, draft: false },
    body: expect.stringContaining("✅ **Verified"),
  });
  expect([await owner.labelsOn(issue), await owner.labelsOn(pull)]).toEqual([[], []]);
});

test("two jobs whose tests need the same port are both verified", async ({ owner, model, ralph, switches }) => {
  // The folder stands for the port. The first job's agent holds it until the second job's verify has failed for that.
  const port = `${switches.folder}/port`;
  const tried = `${switches.folder}/tried`;
  ralph.configure({ concurrency: 2 });
  ralph.configureRepo(APP, { concurrency: 2, verify: `mkdir ${port} || { touch ${tried}; exit 1; }; rmdir ${port}` });
  for (const title of ["One", "Two"]) await owner.filesReadyIssue(title);
  const until = (file) => `until test -e ${file}; do sleep 0.05; done`;
  model.queue(bash(`mkdir ${port}; ${until(tried)}`), commit("a.ts"), commit("b.ts"), bash(`rmdir ${port}`), done());
  model.queue(bash(until(port)), commit("c.ts"), done());
  await ralph.runs();
  expect((await owner.pulls(APP)).map(({ body }) => /✅ \*\*Verified/.test(body))).toEqual([true, true]);
  expect(model.sessions).toHaveLength(2);
});

const AMEND = bash("git commit --amend --signoff --no-edit");

pullTest("an amend of a pushed commit is not passed off as done", async ({ pull, owner, agent, ralph }) => {
  await owner.comments(pull, "Sign it off");
  agent.replies("Added the sign-off", AMEND);
  await ralph.runs();
  const { body } = await owner.lastCommentOn(pull);
  expect(body).toMatch(/Nothing was pushed.*never force-pushes/);
  expect(body).not.toContain("Added the sign-off");
  expect((await owner.pull(pull)).sha).toBe(pull.sha);

  await owner.comments(pull, "Then add b");
  agent.replies("Done", bash("echo > b.ts; git add b.ts"), AMEND);
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toMatch(/those stay as they were[\s\S]*Pushed \w{7}/);

  await owner.comments(pull, "And c");
  agent.replies("Added c", bash("true"));
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toMatch(/Added c[\s\S]*Nothing was pushed: the agent made no commit/);
});

test("a revision replaces the title and the description, and keeps what the owner edited", async ({
  owner,
  agent,
  ralph,
}) => {
  ralph.configureRepo(APP, { verify: "true" });
  await owner.filesReadyIssue("Issue");
  agent.commits("a.ts", "\n", { title: "Poll", summary: "It polls.\n\nEvery second." });
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  await owner.edits(pull, { body: `${pull.body.replace("Every second.", "Ask Ops first.")}\n\nShip on Friday.` });
  await owner.comments(pull, "Start over, with a webhook");
  agent.commits("hook.ts", "\n", { title: "Listen", summary: "It listens." });
  await ralph.runs();
  expect(await owner.pull(pull)).toMatchObject({
    title: "Listen",
    body: expect.stringMatching(/^🤖.*\n.*\n\nCloses #1\n\nIt listens\.\n\nAsk Ops first\.\n\n<!--[\s\S]*Friday\.$/),
  });

  await owner.edits(pull, { title: "My own title" });
  await owner.comments(pull, "Describe it better");
  agent.does(done({ title: "Listen for events", summary: "It listens for events." }));
  await ralph.runs();
  const { title, body, sha } = await owner.pull(pull);
  expect([title, body.includes("\nIt listens.\n")]).toEqual(["My own title", false]);
  expect(body).toMatch(new RegExp(`It listens for events[\\s\\S]*Verified:.* on ${sha.slice(0, 7)}`));
  expect((await owner.lastCommentOn(pull)).body).toContain("The title was not changed, because you have edited it.");
});
