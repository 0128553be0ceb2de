import { expect } from "vitest";
import { person } from "../person.ts";
import { APP, LINES, test } from "./fixture.ts";

const PULLS = `/repos/${APP}/pulls`;

test("a merge moves the base, closes the linked issue and is recorded", async ({
  github,
  owner,
  openPull,
  inRepo,
  send,
}) => {
  const issue = await owner.filesIssue(APP, "Count in words");
  const quoted = await owner.filesIssue(APP, "Only quoted");
  const pull = await openPull("topic", undefined, { body: "Closes #1, but not `fixes #2`" });
  expect((await send("GET", `${PULLS}/3/files`)).body).toMatchObject([
    { filename: "src/a.txt", additions: 1, deletions: 1 },
  ]);
  const sha = await owner.merges(pull);

  expect(await owner.file(APP, "src/a.txt")).toContain("ten");
  expect([(await owner.issue(issue)).state, (await owner.issue(quoted)).state]).toEqual(["closed", "open"]);
  expect(github.refMoves.at(-1)).toMatchObject({ ref: "refs/heads/main", to: sha, via: "merge", byPerson: true });
  expect(
    await inRepo(`pullRequest(number: 3) { state additions commits(last: 1) { nodes { commit { messageHeadline } } } }
      issue(number: 1) { closedByPullRequestsReferences(first: 5) { nodes { number merged } } }`),
  ).toEqual({
    pullRequest: {
      state: "MERGED",
      additions: 1,
      commits: { nodes: [{ commit: { messageHeadline: "Change src/a.txt" } }] },
    },
    issue: { closedByPullRequestsReferences: { nodes: [{ number: 3, merged: true }] } },
  });
  expect(github.git(APP, "fsck", "--strict", "--no-dangling")).toBe("");
});

test("a squash has one parent, and with auto-close off the issue stays open", async ({ github, owner, openPull }) => {
  const issue = await owner.filesIssue(APP, "Count in words");
  github.repo(APP).autoClose = false;
  await owner.merges(await openPull("topic", undefined, { body: "Closes #1" }), "squash");
  expect((await owner.commits(APP)).map(({ parents }) => parents.length)).toEqual([0, 1]);
  expect((await owner.issue(issue)).state).toBe("open");
});

test("a second, an empty and an unsupported draft pull request are refused", async ({ github, openPull, send }) => {
  await openPull();
  const refusal = async (body) =>
    (await send("POST", PULLS, { title: "T", base: "main", ...body })).body.errors[0].message;
  expect(await refusal({ head: "topic" })).toBe("A pull request already exists for acme:topic.");
  expect(await refusal({ head: "main", base: "topic" })).toBe("No commits between topic and main");
  await send("PATCH", `${PULLS}/1`, { state: "closed" });
  github.repo(APP).draftsSupported = false;
  expect(await refusal({ head: "topic", draft: true })).toMatch(/^Draft pull requests are not supported/);
});

test("mergeable is unknown on the first read after a tip moves, and then git decides", async ({
  owner,
  openPull,
  inRepo,
}) => {
  const pull = await openPull();
  const read = async () => (await inRepo("pullRequest(number: 1) { mergeable }")).pullRequest.mergeable;
  expect([await read(), await read()]).toEqual(["UNKNOWN", "MERGEABLE"]);
  await owner.pushes(APP, "main", { "src/a.txt": LINES.replace("line 10", "zehn") });
  expect([await read(), await read()]).toEqual(["UNKNOWN", "CONFLICTING"]);
  await expect(owner.merges(pull)).rejects.toThrow("405");
});

test("a force-push leaves an event, and a push of the head to the base is a merge", async ({
  owner,
  openPull,
  inRepo,
}) => {
  const pull = await openPull();
  await expect(owner.pushes(APP, "topic", { b: "b" }, { from: "main" })).rejects.toThrow("rejected");
  const sha = await owner.pushes(APP, "topic", { b: "b" }, { from: "topic~1", force: true });
  await owner.pushes(APP, "main", { "README.md": null }, { from: "topic" });
  const { pullRequest } = await inRepo(`pullRequest(number: 1) { merged timelineItems(first: 9) { nodes { __typename
    ... on HeadRefForcePushedEvent { beforeCommit { oid } afterCommit { oid } } } } }`);
  expect(pullRequest.merged).toBe(true);
  expect(pullRequest.timelineItems.nodes).toEqual([
    { __typename: "HeadRefForcePushedEvent", beforeCommit: { oid: pull.sha }, afterCommit: { oid: sha } },
    { __typename: "MergedEvent" },
    { __typename: "ClosedEvent" },
  ]);
  expect(await owner.files(APP)).toEqual(["b", "src/a.txt"]);
});

test("a fork's branch matches headRefName but not the REST head filter", async ({ stranger, inRepo, send }) => {
  await stranger.pushes(await stranger.forks(APP), "ralph/1", { b: "b" });
  await stranger.opensPull(APP, "stranger:ralph/1");
  const fields = "nodes { isCrossRepository headRepository { nameWithOwner } }";
  expect((await inRepo(`pullRequests(first: 5, headRefName: "ralph/1") { ${fields} }`)).pullRequests.nodes).toEqual([
    { isCrossRepository: true, headRepository: { nameWithOwner: "stranger/app" } },
  ]);
  expect((await send("GET", `${PULLS}?head=acme:ralph/1`)).body).toEqual([]);
  expect((await send("GET", `${PULLS}?head=stranger:ralph/1`)).body).toHaveLength(1);
});

test("a thread has a real hunk, follows its line and goes out of date", async ({ owner, openPull, inRepo }) => {
  const pull = await openPull();
  const inline = (line) => owner.reviews(pull, { comments: [{ path: "src/a.txt", line, body: "Why?" }] });
  await expect(inline(1)).rejects.toThrow("Line could not be resolved");
  const [comment] = (await inline(10)).comments;
  await owner.repliesInThread(comment, "Because");
  await owner.resolvesThread(comment);
  await owner.pushes(APP, "topic", { "src/a.txt": `top\n${LINES.replace("line 10", "ten")}` });
  const read = async () =>
    (
      await inRepo(`pullRequest(number: 1) { reviews(first: 9) { nodes { state body databaseId } }
        reviewThreads(first: 9) { nodes { isResolved isOutdated line originalLine
          comments(first: 9) { nodes { diffHunk replyTo { fullDatabaseId } } } } } }`)
    ).pullRequest;
  const { reviews, reviewThreads } = await read();
  const diffHunk = "@@ -7,7 +7,7 @@ line 6\n line 7\n line 8\n line 9\n-line 10\n+ten";
  const nodes = [
    { diffHunk, replyTo: null },
    { diffHunk, replyTo: { fullDatabaseId: String(comment.id) } },
  ];
  expect(reviewThreads.nodes).toEqual([
    { isResolved: true, isOutdated: false, line: 11, originalLine: 10, comments: { nodes } },
  ]);
  expect(reviews.nodes).toEqual(Array(2).fill({ state: "COMMENTED", body: "", databaseId: null }));
  await owner.pushes(APP, "topic", { "src/a.txt": LINES.replace("line 10", "X") });
  expect((await read()).reviewThreads.nodes).toMatchObject([{ isOutdated: true, line: null }]);
});

test("an unsent draft is seen only by its author, and blocks their replies", async ({ owner, stranger, openPull }) => {
  const pull = await openPull();
  const comments = [{ path: "src/a.txt", line: 10, body: "Why?" }];
  const [question] = (await stranger.reviews(pull, { comments })).comments;
  const draft = await owner.reviews(pull, { comments, draft: true });
  expect(await stranger.inlineCommentsOn(pull)).toHaveLength(1);
  expect(await owner.reviewsOn(pull)).toMatchObject([{ state: "COMMENTED" }, { state: "PENDING" }]);
  await expect(owner.repliesInThread(question, "So")).rejects.toThrow("one pending review per pull request");
  await expect(owner.submitsReview(draft, "APPROVE")).rejects.toThrow("your own pull request");
  await expect(owner.submitsReview(draft, "REQUEST_CHANGES")).rejects.toThrow("your own pull request");
  await owner.submitsReview(draft);
  expect(await stranger.inlineCommentsOn(pull)).toHaveLength(2);
  await owner.discardsReview(await owner.reviews(pull, { comments, draft: true }));
  expect(await owner.inlineCommentsOn(pull)).toHaveLength(2);
});

test("Copilot has three logins", async ({ github, owner, openPull, inRepo }) => {
  const pull = await openPull();
  const copilot = person(github, "copilot-pull-request-reviewer[bot]");
  await copilot.reviews(pull, { body: "One finding", comments: [{ path: "src/a.txt", line: 10, body: "Typo" }] });
  const { pullRequest } = await inRepo(
    "pullRequest(number: 1) { reviews(first: 1) { nodes { author { __typename login } } } }",
  );
  expect(pullRequest.reviews.nodes).toEqual([
    { author: { __typename: "Bot", login: "copilot-pull-request-reviewer" } },
  ]);
  expect(await owner.reviewsOn(pull)).toMatchObject([{ author: "copilot-pull-request-reviewer[bot]" }]);
  expect(await owner.inlineCommentsOn(pull)).toMatchObject([{ author: "Copilot" }]);
});

test("an armed pull request merges when a later push goes green", async ({ owner, openPull }) => {
  const pull = await openPull("topic", undefined, { draft: true });
  await expect(owner.merges(pull)).rejects.toThrow("still a draft");
  await owner.marksReady(pull);
  await owner.armsAutoMerge(pull);
  await owner.setsStatus(APP, await owner.pushes(APP, "topic", { b: "b" }), "success");
  expect((await owner.pull(pull)).merged).toBe(true);
});

test("auto-merge and the merge queue leave events, and a merge takes a pull request off the queue", async (world) => {
  const { owner, openPull, inRepo } = world;
  const pull = await openPull();
  for (const deed of ["armsAutoMerge", "disarmsAutoMerge", "enqueues", "merges"]) await owner[deed](pull);
  const { pullRequest } = await inRepo("pullRequest(number: 1) { timelineItems(first: 9) { nodes { __typename } } }");
  expect(pullRequest.timelineItems.nodes.map((event) => event.__typename)).toEqual([
    ...["AutoMergeEnabledEvent", "AutoMergeDisabledEvent", "AddedToMergeQueueEvent", "RemovedFromMergeQueueEvent"],
    ...["MergedEvent", "ClosedEvent"],
  ]);
});

test("CI has two systems, and a fine-grained token reads only statuses and Actions", async (world) => {
  const { github, owner, send, ask, inRepo } = world;
  const { sha } = await world.openPull();
  const rollup = `pullRequest(number: 1) { statusCheckRollup { state contexts(first: 9) { nodes {
    ... on CheckRun { name conclusion } ... on StatusContext { context } } } } }`;
  expect((await inRepo(rollup)).pullRequest.statusCheckRollup).toBeNull();
  expect((await send("GET", `/repos/${APP}/commits/${sha}/status`)).body.state).toBe("pending");
  await owner.setsStatus(APP, "topic", "success");
  github.recordWorkflowRun(APP, "topic", { jobs: [{ name: "test", conclusion: "failure", log: "1 failed\n" }] });
  expect((await inRepo(rollup)).pullRequest.statusCheckRollup).toEqual({
    state: "FAILURE",
    contexts: { nodes: [{ name: "test", conclusion: "FAILURE" }, { context: "ci" }] },
  });
  await send("POST", `/repos/${APP}/check-runs`, { name: "lint", head_sha: sha }, { as: "linter[bot]" });
  expect((await send("GET", `/repos/${APP}/commits/topic/check-runs`)).body.total_count).toBe(2);

  github.token("owner").fineGrained = true;
  expect((await send("GET", `/repos/${APP}/commits/${sha}/check-runs`)).status).toBe(403);
  const { data, errors } = await ask(`{ repository(owner: "acme", name: "app") { ${rollup} } }`);
  expect(data.repository.pullRequest.statusCheckRollup.contexts.nodes).toEqual([null, null, { context: "ci" }]);
  expect(errors).toMatchObject([{ type: "FORBIDDEN" }, { type: "FORBIDDEN" }]);
  const [run] = (await send("GET", `/repos/${APP}/actions/runs?head_sha=${sha}`)).body.workflow_runs;
  const [job] = (await send("GET", run.jobs_url)).body.jobs;
  const log = await send("GET", `${job.url}/logs`, undefined, { redirect: "follow" });
  expect(log.body).toBe("2026-03-02T20:00:00.0000000Z 1 failed\n");
});

test("any bot can comment on a range of lines, and a title can change", async (world) => {
  const { github, send, inRepo, openPull } = world;
  const pull = await openPull();
  const comments = [{ path: "src/a.txt", start_line: 8, line: 10, body: "These" }];
  await person(github, "linter[bot]").reviews(pull, { comments });
  await send("PATCH", `/repos/${APP}/pulls/1`, { title: "New" });
  const thread =
    "startLine line originalStartLine startDiffSide comments(first: 1) { nodes { author { __typename } } }";
  expect(
    (await inRepo(`pullRequest(number: 1) { title reviewThreads(first: 1) { nodes { ${thread} } } }`)).pullRequest,
  ).toMatchObject({
    title: "New",
    reviewThreads: {
      nodes: [
        {
          startLine: 8,
          line: 10,
          originalStartLine: 8,
          startDiffSide: "RIGHT",
          comments: { nodes: [{ author: { __typename: "Bot" } }] },
        },
      ],
    },
  });
});
