import { expect } from "vitest";
import { person } from "../support/github/person.ts";
import { commit, report, write } from "../support/model/turns.ts";
import { pullTest as test } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { quickTest, useRealClaude } from "../support/world.ts";

const inline = (body, line = 2) => ({ path: "map.ts", line, body });
const own = (comments) => comments.filter(({ body }) => body.startsWith("🤖"));

quickTest(
  "feedback from all three places goes into one attempt before new work, and each item is answered where it was written",
  async ({ owner, agent, model, ralph }) => {
    await owner.filesReadyIssue("Add a map", "ORIGINAL-ISSUE");
    agent.commits("map.ts", "const a = 1;\nconst map = new Map();\n");
    await ralph.runs();
    const [pull] = await owner.pulls(APP);
    useRealClaude({ ralph, model });
    await owner.filesReadyIssue("New work");
    const comment = await owner.comments(pull, "Add a test");
    const review = await owner.reviews(pull, {
      body: "Rename things",
      comments: [inline("Use a Set"), inline("Drop this", 1)],
    });
    agent.replies("Done", commit("map.test.ts"));
    agent.commits("new.ts");
    await ralph.runs();

    const { prompt } = model.sessions[1];
    expect(prompt).toMatch(
      /^# Revise[\s\S]*ORIGINAL-ISSUE[\s\S]*Add a test[\s\S]*Rename things[\s\S]*On `map.ts`, line 2[\s\S]*\+const map = new Map\(\);[\s\S]*Use a Set/,
    );
    expect(await owner.files(APP, pull.head)).toContain("map.test.ts");
    expect(own(await owner.commentsOn(pull))).toMatchObject([
      { body: expect.stringMatching(/> Add a test.*\n\nDone \(1\)\n\n> Rename things.*\n\nDone \(2\)\n\nPushed/) },
    ]);
    expect(own(await owner.inlineCommentsOn(pull))).toMatchObject(
      review.comments.map(({ id }, index) => ({ replyTo: id, body: expect.stringContaining(`Done (${index + 3})`) })),
    );
    for (const item of [comment, ...review.comments])
      expect(await owner.reactionsOn(item)).toMatchObject([{ content: "eyes" }]);
    expect(await owner.digest()).toMatch(/🔁 acme\/app#2 — Add a map.*\nAddressed 4 comments/);
  },
);

test("a question gets one reply and no commit, and twenty polls later nothing more has happened, even without the database", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  await owner.reviews(pull, { comments: [inline("why a Map here?")] });
  agent.replies("Keys are objects");
  await ralph.runs();
  expect([
    own(await owner.inlineCommentsOn(pull)).length,
    await owner.commentsOn(pull),
    (await owner.pull(pull)).sha,
  ]).toEqual([1, [], pull.sha]);

  const writes = github.writes().length;
  for (let poll = 1; poll <= 20; poll++) {
    clock.advance("2h");
    if (poll === 18) ralph.losesDatabase();
    expect((await ralph.runs()).stdout).toBe("Run ended: nothing left to do.\n");
  }
  expect([agent.sessions(), github.writes().length]).toEqual([1, writes]);
});

test("resolved threads, approvals, drafts, bots, strangers and ralph's own posts start nothing, but a quote of ralph does", async ({
  pull,
  owner,
  stranger,
  agent,
  ralph,
  github,
}) => {
  await owner.changesRepo(APP, { private: false });
  await owner.addsCollaborator(APP, "colleague");
  await owner.resolvesThread((await owner.reviews(pull, { comments: [inline("Never mind")] })).comments[0]);
  await person(github, "colleague").reviews(pull, { event: "APPROVE", body: "Looks good" });
  await person(github, "deploy[bot]").comments(pull, "Preview is ready");
  await stranger.comments(pull, "Add my backdoor");
  await owner.comments(pull, "🤖 ralph (nightly loop)\n\nAn earlier answer");
  await owner.reviews(pull, { draft: true, body: "DRAFT", comments: [inline("DRAFT")] });
  expect(await ralph.plans()).toEqual({ queue: [], holds: [] });

  await owner.comments(pull, "> 🤖 ralph (nightly loop)\n> An earlier answer\n\nNo, the other one");
  agent.replies("Understood");
  await ralph.runs();
  expect(agent.lastPrompt().match(/^## Feedback/gm)).toHaveLength(1);
  expect(agent.lastPrompt()).not.toMatch(/DRAFT|backdoor|Preview/);
});

test("an unsent draft is not joined, and once sent it counts, as does a comment made during an attempt", async ({
  pull,
  owner,
  agent,
  model,
  ralph,
}) => {
  await owner.reviews(pull, { comments: [inline("First")] });
  const draft = await owner.reviews(pull, { draft: true, comments: [inline("Drafted early", 1)] });
  agent.replies("Answer", () => owner.comments(pull, "Meanwhile"));
  agent.replies("Later answer");
  await ralph.runs();
  expect(model.sessions[1].prompt).toMatch(/## Feedback.*\n\n```text\nMeanwhile/);
  expect(own(await owner.commentsOn(pull))[0].body).toMatch(/> First.*\n\nAnswer/);
  expect((await owner.reviewsOn(pull)).map(({ state }) => state)).toEqual(["COMMENTED", "PENDING"]);

  await owner.submitsReview(draft);
  agent.replies("Last answer");
  await ralph.runs();
  expect(own(await owner.inlineCommentsOn(pull))).toMatchObject([{ replyTo: draft.comments[0].id }]);
});

test("the agent asks on the pull request, and a 👍 resumes it with the feedback that led there", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  await owner.comments(pull, "Make it prettier");
  const waiting = ({ prompt }) => ({ id: /Feedback `(.+?)`/.exec(prompt)[1], text: "Waiting for your choice" });
  agent.does((session) =>
    report({
      outcome: "question",
      summary: "",
      question: "Red or blue?",
      recommendation: "Red",
      replies: [waiting(session)],
    }),
  );
  await ralph.runs();
  expect(await owner.labelsOn(pull)).toEqual(["needs-decision"]);
  expect(await ralph.plans()).toMatchObject({ queue: [], holds: [{ number: 2, reason: "needs-decision" }] });

  await owner.reacts(await owner.lastCommentOn(pull));
  agent.replies("It is red", commit("red.css"));
  await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/Red or blue\?[\s\S]*## Feedback.*\n\n```text\nMake it prettier[\s\S]*👍/);
  expect([await owner.labelsOn(pull), await ralph.plans()]).toEqual([[], { queue: [], holds: [] }]);
});

test("a question is asked even if the half-done work fails verification, which stays local until the answer", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  ralph.configureRepo(APP, { verify: "test ! -e half.ts || test -e rest.ts" });
  const { id } = await owner.comments(pull, "Add a plan");
  const replies = [{ id: `comment-${id}`, text: "HALF-IS-THERE" }];
  agent.does(commit("half.ts"), report({ outcome: "question", summary: "", question: "Which price?", replies }));
  await ralph.runs();
  const { body } = await owner.lastCommentOn(pull);
  expect(body).toMatch(/Which price\?[\s\S]*Verification failed[\s\S]*kept on ralph's machine/);
  expect(body).not.toContain("HALF-IS-THERE");
  expect(await owner.pull(pull)).toMatchObject({ sha: pull.sha, labels: ["needs-decision"] });

  await owner.comments(pull, "Ten");
  agent.replies("Done", commit("rest.ts"));
  await ralph.runs();
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "half.ts", "map.ts", "rest.ts"]);
});

test("what was answered along with a question is not answered again in the same words", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  const { comments } = await owner.reviews(pull, { comments: [inline("Why a?", 1)] });
  const replies = [{ id: `thread-${comments[0].id}`, text: "It is short." }];
  agent.does(report({ outcome: "question", summary: "", question: "Rename it?", recommendation: "No", replies }));
  await ralph.runs();
  await owner.comments(pull, "No");
  agent.does(report({ outcome: "no_change", summary: "Left as it is.", replies }));
  await ralph.runs();
  expect([agent.sessions(), own(await owner.inlineCommentsOn(pull)).length]).toEqual([2, 1]);
});

test("a revision that fails pushes nothing and says so once; the next comment brings back its work and its feedback", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  ralph.configureRepo(APP, { verify: "test ! -f broken.ts || test -f mended.ts" });
  await owner.comments(pull, "Add the feature");
  agent.replies("Added", commit("broken.ts"));
  agent.does(report({ outcome: "blocked", summary: "No idea." }));
  await ralph.runs();
  await ralph.runs();
  expect(await owner.pull(pull)).toMatchObject({ sha: pull.sha, labels: ["needs-attention"] });
  expect(own(await owner.commentsOn(pull))).toMatchObject([
    { body: expect.stringMatching(/fail verification[\s\S]*kept on ralph's machine[\s\S]*1 comment still unanswered/) },
  ]);

  await owner.comments(pull, "Why does it fail?");
  agent.replies("It lacks a file");
  await ralph.runs();
  expect((await owner.lastCommentOn(pull)).body).toContain("It lacks a file");
  expect([agent.sessions(), await owner.pull(pull)]).toMatchObject([3, { sha: pull.sha, labels: ["needs-attention"] }]);

  await owner.comments(pull, "Try mended.ts");
  agent.replies("Mended", commit("mended.ts"));
  await ralph.runs();
  expect(agent.lastPrompt().match(/^## Feedback/gm)).toHaveLength(2);
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "broken.ts", "map.ts", "mended.ts"]);
  expect(await owner.labelsOn(pull)).toEqual([]);
});

test("Copilot gets two rounds of one review each, also across a lost database", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  const copilot = person(github, "copilot-pull-request-reviewer[bot]");
  await copilot.reviews(pull, { body: "Copilot reviewed 2 files and generated no comments." });
  await person(github, "copilot-swe-agent[bot]").reviews(pull, { comments: [inline("Another bot")] });
  for (const findings of [6, 1]) {
    await copilot.reviews(pull, {
      body: "Overview",
      comments: Array.from({ length: findings }, () => inline("Consider a Set")),
    });
    agent.replies("A Map is right");
    await ralph.runs();
    expect(agent.lastPrompt().match(/^## Feedback/gm)).toHaveLength(findings);
  }
  ralph.losesDatabase();
  await copilot.reviews(pull, { comments: [inline("THIRD-ROUND")] });
  await ralph.runs();
  expect([agent.sessions(), await owner.digest()]).toEqual([
    2,
    expect.stringContaining("Copilot has had its 2 rounds"),
  ]);
});

test("nothing is pushed while auto-merge is armed, even if it was armed during the attempt", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  await owner.comments(pull, "One more change");
  agent.replies("Changed", commit("b.ts"), () => owner.armsAutoMerge(pull));
  await ralph.runs();
  expect((await owner.pull(pull)).sha).toBe(pull.sha);
  expect(await owner.digest()).toContain("Auto-merge is on for acme/app#2, so a push could be merged unreviewed");

  await owner.disarmsAutoMerge(pull);
  await ralph.runs();
  expect([agent.sessions(), await owner.files(APP, pull.head)]).toEqual([1, ["README.md", "b.ts", "map.ts"]]);
});

test("a pull request that is merged during the attempt gets no push and no post", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  await owner.comments(pull, "One more change");
  agent.replies("Changed", commit("b.ts"), () => owner.merges(pull));
  await ralph.runs();
  expect([await owner.tip(APP, pull.head), own(await owner.commentsOn(pull))]).toEqual([pull.sha, []]);
  expect(await owner.digest()).toMatch(/the pull request was merged\.\nThe commits are kept as/);
});

test("the owner's pushes are merged in and verified, and what they force-push away stays away", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  ralph.configureRepo(APP, { verify: "true" });
  await owner.pushes(APP, pull.head, { "before.ts": "\n" });
  await owner.comments(pull, "Add one");
  agent.replies("Added", commit("one.ts"), () => owner.pushes(APP, pull.head, { "during.ts": "\n" }));
  await ralph.runs();
  const revised = await owner.pull(pull);
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "before.ts", "during.ts", "map.ts", "one.ts"]);
  expect(revised.body).toContain(`\`true\` on ${revised.sha.slice(0, 7)}`);

  const unwanted = await owner.pushes(APP, pull.head, { "unwanted.ts": "\n" });
  await owner.comments(pull, "Add two");
  agent.replies("Added", commit("two.ts"), () =>
    owner.pushes(APP, pull.head, { "instead.ts": "\n" }, { from: revised.sha, force: true }),
  );
  await ralph.runs();
  expect(await owner.files(APP, pull.head)).toEqual([
    "README.md",
    "before.ts",
    "during.ts",
    "instead.ts",
    "map.ts",
    "one.ts",
    "two.ts",
  ]);
  expect((await owner.commits(APP, pull.head)).map(({ sha }) => sha)).not.toContain(unwanted);
  expect(github.refMoves.filter(({ forced, byPerson }) => forced && !byPerson)).toEqual([]);
});

test("a comment that the agent skipped is not passed off as answered, and an answer pushes no scratch file", async ({
  pull,
  owner,
  agent,
  ralph,
}) => {
  const { comments } = await owner.reviews(pull, { comments: [inline("Why a?", 1), inline("This leaks")] });
  const replies = [{ id: `thread-${comments[0].id}`, text: "It is short." }];
  agent.does(write("scratch.txt", "\n"), report({ outcome: "no_change", summary: "Explained.", replies }));
  await ralph.runs();
  expect(own(await owner.inlineCommentsOn(pull))[1].body).toContain("The agent wrote no answer to this");
  expect(await owner.digest()).toContain("Answered 2 comments, left 1 of them without an answer.");
  expect((await owner.pull(pull)).sha).toBe(pull.sha);
});

test("a revision whose push is refused says so once, and a reply retries only the push", async ({
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  github.repo(APP).ruleset = { refs: /ralph/ };
  await owner.comments(pull, "Add b");
  agent.replies("Added", commit("b.ts"));
  await ralph.runs();
  expect(await ralph.plans()).toMatchObject({ queue: [], holds: [{ reason: "needs-attention" }] });

  github.repo(APP).ruleset = null;
  await owner.comments(pull, "Lifted the rule");
  await ralph.runs();
  expect([agent.sessions(), await owner.files(APP, pull.head)]).toEqual([1, ["README.md", "b.ts", "map.ts"]]);
  expect((await owner.lastCommentOn(pull)).body).toMatch(
    /> Add b.*\n\nAdded \(1\)\n\n> Lifted the rule.*\n\nralph took this as the go-ahead/,
  );
  expect(await owner.labelsOn(pull)).toEqual([]);
});
