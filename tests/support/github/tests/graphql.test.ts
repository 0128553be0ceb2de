import { expect } from "vitest";
import { APP, test } from "./fixture.ts";

const inApp = (fields) => `repository(owner: "ACME", name: "app") { ${fields} }`;
const numbers = ({ nodes }) => nodes.map(({ number }) => number);

test("connections need bounds, and a query has a node limit and a cost", async ({ ask }) => {
  const refusal = async (fields) => (await ask(`{ ${inApp(fields)} }`)).errors?.[0].type;
  expect(await refusal("issues { nodes { id } }")).toBe("MISSING_PAGINATION_BOUNDARIES");
  expect(await refusal("issues { totalCount }")).toBeUndefined();
  expect(await refusal("... on Repository { issues(first: 101) { nodes { id } } }")).toBe("EXCESSIVE_PAGINATION");
  const nested = (comments, reactions) =>
    `issues(first: 100) { nodes { comments(first: ${comments}) { nodes { reactions(first: ${reactions}) { totalCount } } } } }`;
  expect(await refusal(nested(100, 50))).toBe("MAX_NODE_LIMIT_EXCEEDED");
  // The shape of the example in GitHub's documentation.
  const { data } = await ask(`{ rateLimit { cost nodeCount } ${inApp(nested(50, 60))} }`);
  expect(data.rateLimit).toEqual({ cost: 51, nodeCount: 305_100 });
});

test("one missing repository leaves the rest of the answer", async ({ ask }) => {
  expect(
    await ask(`{ a: ${inApp("name")} b: repository(owner: "acme", name: "no") { name } nodes(ids: ["x"]) { id } }`),
  ).toMatchObject({
    data: { a: { name: "app" }, b: null, nodes: [null] },
    errors: [
      { type: "NOT_FOUND", path: ["b"] },
      { type: "NOT_FOUND", path: ["nodes", 0] },
    ],
  });
});

test("a field or an argument that the stand-in lacks fails loudly", async ({ github, send }) => {
  for (const fields of ["stargazerCount", 'refs(first: 1, refPrefix: "refs/", direction: ASC) { totalCount }']) {
    expect((await send("POST", "/api/graphql", { query: `{ ${inApp(fields)} }` })).status).toBe(501);
  }
  expect(github.problems.splice(0)).toEqual([
    expect.stringContaining("stargazerCount"),
    expect.stringContaining("direction"),
  ]);
});

test("cursors go both ways, and survive the removal of an earlier item", async ({ owner, inRepo }) => {
  for (const title of "abcde") await owner.filesIssue(APP, title, { labels: ["ready"] });
  const page = async (args) =>
    (
      await inRepo(
        `issues(labels: ["ready"], ${args}) { nodes { number } pageInfo { hasNextPage hasPreviousPage startCursor endCursor } }`,
      )
    ).issues;
  const first = await page("first: 2");
  await owner.unlabels({ repo: APP, number: 1 }, "ready");
  const rest = await page(`first: 3, after: "${first.pageInfo.endCursor}"`);
  expect([numbers(rest), first.pageInfo.hasNextPage, rest.pageInfo.hasNextPage]).toEqual([[3, 4, 5], true, false]);
  const last = await page("last: 3");
  expect([numbers(last), last.pageInfo.hasPreviousPage]).toEqual([[3, 4, 5], true]);
  expect(numbers(await page(`last: 3, before: "${last.pageInfo.startCursor}"`))).toEqual([2]);
  expect(numbers(await page("first: 2, orderBy: { field: CREATED_AT, direction: DESC }"))).toEqual([5, 4]);
});

test("the label filter takes any label, minds case, and can lag", async ({ github, owner, inRepo }) => {
  const issue = await owner.filesIssue(APP, "One", { labels: ["Ready"] });
  const listed = async (labels) =>
    numbers((await inRepo(`issues(first: 9, labels: ${labels}) { nodes { number } }`)).issues);
  expect([await listed('["Ready", "bug"]'), await listed('["ready"]')]).toEqual([[1], []]);
  const catchUp = github.freezeListing(issue);
  await owner.unlabels(issue, "ready");
  expect(await listed('["Ready"]')).toEqual([1]);
  expect((await inRepo("issue(number: 1) { labels(first: 9) { totalCount } }")).issue.labels.totalCount).toBe(0);
  catchUp();
  expect(await listed('["Ready"]')).toEqual([]);
});

test("an issue remembers who labelled, edited and mentioned it", async ({ github, clock, owner, stranger, inRepo }) => {
  const issue = await stranger.filesIssue(APP, "Old", { body: "Before" });
  github.labelByTemplate(issue, "ready");
  clock.now += 5000;
  await owner.edits(issue, { title: "New", body: "After" });
  await owner.filesIssue(APP, "Mentions", { body: `See ${issue.url}` });
  await stranger.filesIssue(await stranger.createsRepo("secret", { private: true }), "Unseen", { body: `${APP}#1` });
  const { issue: seen } = await inRepo(`issue(number: 1) { lastEditedAt editor { login }
    userContentEdits(first: 9) { nodes { diff } }
    timelineItems(first: 9, itemTypes: [LABELED_EVENT, RENAMED_TITLE_EVENT, CROSS_REFERENCED_EVENT]) { nodes {
      ... on LabeledEvent { actor { login } createdAt } ... on RenamedTitleEvent { previousTitle }
      ... on CrossReferencedEvent { source { ... on Issue { title } } } } } }`);
  expect(seen).toMatchObject({ lastEditedAt: "2026-03-02T20:00:05Z", editor: { login: "owner" } });
  expect(seen.userContentEdits.nodes).toEqual([{ diff: "After" }, { diff: "Before" }]);
  expect(seen.timelineItems.nodes).toEqual([
    { actor: { login: "stranger" }, createdAt: "2026-03-02T20:00:00Z" },
    { previousTitle: "Old" },
    { source: { title: "Mentions" } },
  ]);
  github.deleteUser("stranger");
  expect((await inRepo("issue(number: 1) { author { login } }")).issue.author).toBeNull();
  expect((await owner.issue(issue)).author).toBe("ghost");
});

test("dependencies and duplicates are there, except on an old server", async ({ github, owner, ask, inRepo }) => {
  const [one, two] = [await owner.filesIssue(APP, "One"), await owner.filesIssue(APP, "Two")];
  await owner.marksBlocked(one, two);
  await owner.closesAsDuplicate(two, one);
  const fields = `issue(number: 1) { issueDependenciesSummary { blockedBy totalBlockedBy }
    blockedBy(first: 9) { nodes { stateReason duplicateOf { number } } } }`;
  expect((await inRepo(fields)).issue).toEqual({
    issueDependenciesSummary: { blockedBy: 0, totalBlockedBy: 1 },
    blockedBy: { nodes: [{ stateReason: "DUPLICATE", duplicateOf: { number: 1 } }] },
  });
  expect(await owner.rest("GET", `/repos/${APP}/issues/1/dependencies/blocked_by`)).toMatchObject([{ number: 2 }]);
  github.switches.oldSchema = true;
  const { data, errors } = await ask(`{ ${inApp(fields)} }`);
  expect(data).toBeUndefined();
  expect(errors.map(({ message }) => message)).toContain("Field 'blockedBy' doesn't exist on type 'Issue'");
});

test("only three issues can be pinned", async ({ owner, inRepo }) => {
  for (const title of "abc") await owner.pins(await owner.filesIssue(APP, title));
  await expect(owner.pins(await owner.filesIssue(APP, "d"))).rejects.toThrow("Maximum 3 pinned issues");
  expect((await inRepo("pinnedIssues(first: 9) { totalCount }")).pinnedIssues.totalCount).toBe(3);
});

test("refs, files and templates come from git", async ({ owner, inRepo }) => {
  const oid = await owner.pushes(APP, "main", { ".github/PULL_REQUEST_TEMPLATE.md": "## Why\n" });
  await owner.pushes(APP, "ralph/7", {});
  expect(
    await inRepo(`defaultBranchRef { name target { oid } } pullRequestTemplates { body }
      refs(first: 9, refPrefix: "refs/heads/ralph/") { nodes { name } }
      object(expression: "main:README.md") { ... on Blob { text } } none: object(expression: "main:no") { oid }`),
  ).toEqual({
    defaultBranchRef: { name: "main", target: { oid } },
    pullRequestTemplates: [{ body: "## Why\n" }],
    refs: { nodes: [{ name: "7" }] },
    object: { text: "# app\n" },
    none: null,
  });
});

test("a query over too many repositories times out", async ({ github, send }) => {
  github.switches.graphqlRepoLimit = 1;
  expect((await send("POST", "/graphql", { query: `{ a: ${inApp("id")} b: ${inApp("id")} }` })).status).toBe(502);
  expect((await send("POST", "/graphql", { query: `{ ${inApp("id")} }` })).status).toBe(200);
});
