import { expect, test } from "vitest";
import { classifyRequest, MUTATIONS } from "../../src/github/allow-list.ts";
import { rateLimitWait } from "../../src/github/rate-limit.ts";

const API = "https://github.example.com/api/v3";
const rest = (method, path, body?) => classifyRequest(API, method, API + path, body && JSON.stringify(body));
const graphql = (query) =>
  classifyRequest(API, "POST", "https://github.example.com/api/graphql", JSON.stringify({ query }));

test.each([
  ["PUT", "/repos/acme/app/pulls/1/merge"],
  ["PUT", "/repos/acme/app/pulls/1/merge-async"],
  ["PUT", "/repos/acme/app/pulls/1/update-branch"],
  ["POST", "/repos/acme/app/merges"],
  ["POST", "/repos/acme/app/merge-upstream"],
  ["POST", "/repos/acme/app/pulls/1/reviews"],
  ["PATCH", "/repos/acme/app/git/refs/heads/main"],
  ["DELETE", "/repos/acme/app/git/refs/heads/main"],
  ["PUT", "/repos/acme/app/contents/README.md"],
  ["DELETE", "/repos/acme/app/issues/1/labels/../../../git/refs/heads/main"],
  ["DELETE", "/repos/acme/app"],
  ["PATCH", "/repos/acme/app/pulls/1", { base: "release" }],
  ["PATCH", "/repos/acme/app/pulls/1", { state: "closed", base: "release" }],
  ["PATCH", "/repos/acme/app/pulls/1", { state: "open" }],
  ["POST", "/repos/acme/app/statuses/abc", { state: "success" }],
  ["PUT", "/repos/acme/app/rulesets/1"],
  ["PATCH", "/repos/acme/app"],
  ["GET", "/user/keys"],
])("%s %s is refused", (method, path, body = undefined) => {
  expect(rest(method, path, body)).toBeNull();
});

test.each([
  'mutation { mergePullRequest(input: {pullRequestId: "x"}) { clientMutationId } }',
  'mutation { enablePullRequestAutoMerge(input: {pullRequestId: "x"}) { clientMutationId } }',
  "query A { viewer { login } } mutation B { mergeBranch(input: {}) { clientMutationId } }",
  `${MUTATIONS.pinIssue} mutation B { enqueuePullRequest(input: {}) { clientMutationId } }`,
])("%s is refused", (query) => {
  expect(graphql(query)).toBeNull();
});

test("what ralph needs is allowed, on its own GitHub only", () => {
  expect(graphql("query { viewer { login } }")).toBe("read");
  expect(graphql(MUTATIONS.pinIssue)).toBe("write");
  expect(rest("PATCH", "/repos/acme/app/pulls/1", { state: "closed" })).toBe("write");
  expect(rest("POST", "/repositories/7/issues/1/comments", { body: "Hello" })).toBe("create");
  expect(classifyRequest(API, "GET", "https://example.com/api/v3/repos/acme/app/actions/runs", undefined)).toBeNull();
});

test.each([
  ["retry-after", 403, { "retry-after": "7" }, { message: "You have exceeded a secondary rate limit" }, 7000],
  [
    "the reset",
    403,
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "130" },
    { message: "API rate limit exceeded" },
    31_000,
  ],
  [
    "GraphQL's 200",
    200,
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "130" },
    { errors: [{ type: "RATE_LIMIT" }] },
    31_000,
  ],
  ["a growing minute when it does not say", 200, {}, { message: "You have exceeded a secondary rate limit" }, 120_000],
  [
    "no wait for the last allowed request",
    200,
    { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "130" },
    { data: {} },
    null,
  ],
  ["no wait for a plain refusal", 403, {}, { message: "Resource not accessible" }, null],
])("a rate limit: %s", (_name, status, headers, body, wait) => {
  expect(rateLimitWait(status, new Headers(headers), body, 100_000, 1)).toBe(wait);
});

test.each([
  ["https://api.github.com", "POST", "https://uploads.github.com/user-attachments/assets?name=a.png", "create"],
  ["https://api.acme.ghe.com", "POST", "https://uploads.acme.ghe.com/user-attachments/assets", "create"],
  ["https://api.github.com", "PUT", "https://uploads.github.com/user-attachments/assets", null],
  ["https://api.github.com", "POST", "https://uploads.github.com/repos/acme/app/releases/1/assets", null],
  ["https://api.github.com", "POST", "https://api.github.com/repos/acme/app/issues", null],
  [API, "POST", "https://uploads.github.com/user-attachments/assets", null],
])("with the API at %s, bytes sent by %s to %s are %s", (api, method, url, effect) => {
  expect(classifyRequest(api, method, url, Buffer.from("picture"))).toBe(effect);
});
