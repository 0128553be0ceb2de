import { Octokit } from "@octokit/rest";
import { expect } from "vitest";
import { replyMismatch } from "../rest/openapi.ts";
import { APP, test } from "./fixture.ts";

const ISSUES = `/repos/${APP}/issues`;

test("a token is its user, with scopes and an allowance", async ({ github, send }) => {
  const { body, headers } = await send("GET", "/api/v3/user");
  expect([body.login, headers.get("x-ratelimit-remaining")]).toEqual(["owner", "4999"]);
  expect(headers.get("x-oauth-scopes")).toContain("workflow");
  expect((await send("GET", "/rate_limit")).body.resources.core.used).toBe(1);
  expect((await send("GET", `/repos/${APP}`, undefined, { headers: { authorization: "token nope" } })).status).toBe(
    401,
  );
  github.token("owner").revoked = true;
  expect((await send("GET", "/user")).status).toBe(401);
});

test("what is missing or misshapen fails loudly", async ({ github, send }) => {
  expect((await send("GET", `/repos/${APP}/releases`)).status).toBe(501);
  expect((await send("GET", `${ISSUES}?milestone=1`)).status).toBe(501);
  expect(github.problems.splice(0)).toEqual([
    expect.stringContaining("releases"),
    expect.stringContaining("milestone"),
  ]);
  expect((await send("POST", ISSUES, { body: "No title" })).body.message).toContain("'title'");
  const repo = (await send("GET", `/repos/${APP}`)).body;
  expect(repo.clone_url).toBe(`${repo.html_url}.git`);
  expect(replyMismatch("GET /repos/{owner}/{repo}", 200, { ...repo, owner: { ...repo.owner, id: "1" } })).toContain(
    "owner/id",
  );
});

test("permissions follow roles, and no access looks like 404", async ({ owner, stranger, send }) => {
  await owner.addsCollaborator(APP, "keeper", "maintain");
  await owner.addsCollaborator(APP, "sorter", "triage");
  const issue = await stranger.filesIssue(APP, "Please", { labels: ["ready"] });
  const permission = (login, as = "owner") =>
    send("GET", `/repos/${APP}/collaborators/${login}/permission`, undefined, { as });
  const answers = await Promise.all(["owner", "keeper", "sorter", "stranger"].map((login) => permission(login)));
  expect(answers.map(({ body }) => body.permission)).toEqual(["admin", "write", "read", "read"]);
  expect([(await permission("owner", "sorter")).status, (await permission("nobody")).status]).toEqual([403, 404]);
  expect(issue.labels).toEqual([]);
  await expect(stranger.labels(issue, "ready")).rejects.toThrow("403");
  await owner.changesRepo(APP, { private: true });
  await expect(stranger.issue(issue)).rejects.toThrow("404");
});

test("Octokit pages through a long thread, and an unchanged page is a free 304", async ({ github, owner, send }) => {
  github.fillWithComments(await owner.filesIssue(APP, "Log"), "owner", 150);
  const octokit = new Octokit({ auth: "token-owner", baseUrl: `${github.apiUrl}/api/v3` });
  const where = { owner: "acme", repo: "app", issue_number: 1, per_page: 500 };
  expect(await octokit.paginate(octokit.issues.listComments, where)).toHaveLength(150);
  expect(github.requests.at(-1)?.path).toMatch(/^\/repositories\/\d+\/issues\/1\/comments$/);
  const first = await send("GET", `${ISSUES}/1/comments`);
  const again = await send("GET", `${ISSUES}/1/comments`, undefined, {
    headers: { "if-none-match": first.headers.get("etag") },
  });
  expect([first.body.length, again.status, again.headers.get("x-ratelimit-used")]).toEqual([30, 304, "3"]);
});

test("comments can be edited, reacted to and deleted, and are capped in size and number", async ({ github, owner }) => {
  const issue = await owner.filesIssue(APP, "Log");
  const comment = await owner.comments(issue, "x".repeat(262_144));
  await expect(owner.editsComment(comment, "é".repeat(131_073))).rejects.toThrow("maximum is 65536");
  await owner.editsComment(comment, "Short");
  await owner.reacts(comment);
  await owner.reacts(comment);
  expect(await owner.reactionsOn(comment)).toEqual([{ content: "+1", author: "owner" }]);
  expect(await owner.commentsOn(issue)).toMatchObject([{ body: "Short" }]);
  await owner.deletesComment(comment);
  github.fillWithComments(issue, "owner", 2500);
  await expect(owner.comments(issue, "One more")).rejects.toThrow("403");
});

test("label names are unique ignoring case, and the list filter needs them all", async ({ owner, send }) => {
  await owner.createsLabel(APP, "Ready");
  await expect(owner.createsLabel(APP, "ready")).rejects.toThrow("already_exists");
  const issue = await owner.filesIssue(APP, "One", { labels: ["ready"] });
  await owner.filesIssue(APP, "Two", { labels: ["ready", "bug"] });
  expect(await owner.labelsOn(issue)).toEqual(["Ready"]);
  expect((await send("GET", `${ISSUES}?labels=ready,bug`)).body).toMatchObject([{ title: "Two" }]);
  await expect(owner.unlabels(issue, "bug")).rejects.toThrow("404");
});

test("a renamed repository redirects, and an archived one refuses writes", async ({ owner, send, inRepo }) => {
  await owner.filesIssue(APP, "One");
  const renamed = await owner.changesRepo(APP, { name: "shop" });
  expect((await send("GET", `${ISSUES}/1`)).status).toBe(301);
  expect((await send("POST", `${ISSUES}/1/labels`, { labels: ["bug"] })).status).toBe(301);
  expect((await send("POST", `${ISSUES}/1/comments`, { body: "Hi" }, { redirect: "follow" })).status).toBe(201);
  expect(await inRepo("nameWithOwner")).toEqual({ nameWithOwner: "acme/shop" });
  await owner.changesRepo(renamed, { has_issues: false });
  await expect(owner.filesIssue(renamed, "Two")).rejects.toThrow("410");
  await owner.changesRepo(renamed, { archived: true });
  await expect(owner.createsLabel(renamed, "new")).rejects.toThrow("archived so is read-only");
});

test("a deleted issue is 410, and a transferred one redirects but has no sub-resources", async ({
  github,
  owner,
  send,
}) => {
  github.deleteIssue(await owner.filesIssue(APP, "Deleted"));
  github.transferIssue(await owner.filesIssue(APP, "Moved"), await owner.createsRepo("site"));
  const statuses = ["1", "2", "2/comments"].map(async (path) => (await send("GET", `${ISSUES}/${path}`)).status);
  expect(await Promise.all(statuses)).toEqual([410, 301, 404]);
  expect([await owner.issues(APP), await owner.issues("owner/site")]).toMatchObject([
    [],
    [{ number: 1, title: "Moved" }],
  ]);
});
