import { expect } from "vitest";
import { bash, commit, hang, planLimit } from "../support/model/turns.ts";
import { pullTest as test } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { useRealClaude, useSandbox } from "../support/world.ts";

test("a conflict waits for a quiet base, and is then merged by the agent, who is told what the other side did", async ({
  pull,
  owner,
  agent,
  model,
  ralph,
  clock,
}) => {
  useSandbox({ ralph });
  useRealClaude({ ralph, model });
  ralph.configure({ review: { settle: "15m" } });
  ralph.configureRepo(APP, { verify: "true" });
  await owner.pushes(
    APP,
    "main",
    { "README.md": "theirs\n" },
    { message: "Reword the README\n\nBecause of the rebrand." },
  );
  expect((await ralph.plans()).holds).toMatchObject([{ reason: "base-settling" }]);
  clock.advance("10m");
  const base = await owner.pushes(APP, "main", { "other.ts": "\n" });
  await ralph.runs();
  clock.advance("10m");
  expect((await ralph.plans()).holds).toMatchObject([{ reason: "base-settling" }]);

  clock.advance("6m");
  agent.does(bash("cat README.md"), commit("README.md", "both\n"), done({ summary: "Kept both." }));
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(
    /## Conflicts with `main`[\s\S]*README\.md[\s\S]*Because of the rebrand[\s\S]*\+theirs/,
  );
  expect((await owner.commits(APP, pull.head)).at(-1).parents).toEqual([pull.sha, base]);
  expect((await owner.lastCommentOn(pull)).body).toMatch(
    /Resolved conflicts with `main`\.\n\nKept both\.\n\nPushed .*Verified/,
  );
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });
});

test("what git can merge alone costs no attempt", async ({ pull, owner, agent, ralph, github }) => {
  await owner.pushes(APP, "main", { "README.md": "theirs\n" });
  // The first poll after the push fetches too, to see whether the base lost commits.
  await ralph.plans();
  github.intercept("git fetch", { kind: "before", run: () => owner.pushes(APP, "main", { "README.md": "# app\n" }) });
  await ralph.runs();
  expect(agent.sessions()).toBe(0);
  expect((await owner.commits(APP, pull.head)).at(-1).parents).toEqual([pull.sha, await owner.tip(APP, "main")]);
  expect(await owner.digest()).toMatch(/🔁 .*\nMerged `main`/);
});

test("markers and abandoned merges are never pushed; each pair of tips gets one attempt, up to the cap", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  ralph.configure({ agent: { timeout: "47m" } });
  let run: ReturnType<typeof ralph.start>;
  const failures = [
    [[() => run.firesTimers(), hang()], /ran out of time/],
    [[bash("git commit -qam Merge"), done()], /README\.md holds conflict markers/],
    [[bash("git merge --abort"), done()], /conflict with the base was not resolved/],
  ];
  for (const [round, [turns, explanation]] of failures.entries()) {
    await owner.pushes(APP, "main", { "README.md": `theirs ${round}\n` });
    agent.does(...turns);
    // Only the first round needs its timeout fired.
    run = round === 0 ? ralph.startHolding([47 * 60_000], "run") : ralph.startCheaply("run");
    expect(await run.ended).toMatchObject({ code: 0 });
    expect((await owner.lastCommentOn(pull)).body).toMatch(explanation);
    expect(await ralph.plans()).toMatchObject({
      queue: [],
      holds: [{ reason: round < 2 ? "conflict-unresolved" : "conflict-cap" }],
    });
  }
  await owner.pushes(APP, "main", { "README.md": "theirs again\n" });
  await ralph.runs();
  expect([agent.sessions(), (await owner.commentsOn(pull)).length]).toEqual([3, 3]);
  expect(await owner.pull(pull)).toMatchObject({ sha: pull.sha, labels: ["needs-attention"] });
  expect(await owner.digest()).toContain("has had its 3 rounds");
});

test("an answer resumes the merge that asked, a limit does not undo it, and a later conflict gets its own round", async ({
  pull,
  owner,
  agent,
  ralph,
  clock,
}) => {
  await owner.pushes(APP, "main", { "README.md": "theirs\n" });
  agent.asks("Whose wording?", { recommending: "Both" });
  await ralph.runs();
  await owner.comments(pull, "yes");
  agent.replies("Kept both", commit("README.md", "both\n"));
  await ralph.runs();
  expect(agent.lastPrompt()).toContain("## Conflicts with `main`");

  const base = await owner.pushes(APP, "main", { "README.md": "theirs again\n" });
  agent.does(commit("README.md", "all three\n"), planLimit(clock.now() + 3_600_000));
  await ralph.runs();
  clock.advance("2h");
  await ralph.runs();
  expect([agent.sessions(), await owner.file(APP, "README.md", pull.head)]).toEqual([3, "all three\n"]);
  expect((await owner.commits(APP, pull.head)).at(-1).parents).toContain(base);
});

test("while GitHub does not know whether it conflicts, the pull request is held and asked about again", async ({
  pull,
  owner,
  ralph,
  github,
}) => {
  await owner.pushes(APP, "main", { "README.md": "theirs\n" });
  const asksForStatus = ({ body }) => body?.variables?.ids && !body.query.includes("reviewThreads");
  // GitHub starts over each time the base moves.
  let moves = 0;
  const movesBase = () => owner.pushes(APP, "main", { [`${++moves}.ts`]: "\n" });
  const keptUnknown = github.intercept(asksForStatus, { kind: "before", run: movesBase }, { times: 2 });
  expect(await ralph.plans()).toMatchObject({
    queue: [],
    holds: [{ number: pull.number, reason: "mergeable-unknown" }],
  });
  expect(keptUnknown.hits).toHaveLength(2);
  expect((await ralph.plans()).queue).toMatchObject([{ kind: "revise" }]);
});
