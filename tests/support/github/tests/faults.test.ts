import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect } from "vitest";
import { APP, test } from "./fixture.ts";

const ISSUES = `/repos/${APP}/issues`;
const CREATE = "POST /repos/{owner}/{repo}/issues";

test("a write can fail before or after it is stored", async ({ github, owner, send }) => {
  const file = (title) => send("POST", ISSUES, { title });
  github.intercept(CREATE, { kind: "answer", status: 503 });
  github.intercept({ write: true }, { kind: "store-then-fail" });
  github.intercept(/^POST .*issues$/, { kind: "cut" });
  github.intercept(({ body }) => body !== undefined, { kind: "reset" });
  await owner.filesIssue(APP, "by a person");
  expect([(await file("refused")).status, (await file("502")).status]).toEqual([503, 502]);
  await expect(file("cut")).rejects.toThrow("terminated");
  await expect(file("reset")).rejects.toThrow("fetch failed");
  await file("fine");
  expect((await owner.issues(APP)).map(({ title }) => title)).toEqual(["by a person", "502", "cut", "fine"]);
  expect(github.writes().map(({ status }) => status)).toEqual([503, 502, 201, null, 201]);
});

test("a hung request does not keep the stand-in from closing", async ({ github, send }) => {
  const { reached } = github.intercept("GET /user", { kind: "hang" });
  const failure = send("GET", "/user").catch((error) => error.message);
  await reached;
  await github.close();
  expect(await failure).toBe("fetch failed");
});

test("callbacks see the world before and after the write, and may use the server", async ({ github, owner, send }) => {
  const counts = [];
  const run = async () => counts.push((await owner.issues(APP)).length);
  for (const kind of ["before", "after"] as const) github.intercept(CREATE, { kind, run }, { skip: 1, times: 2 });
  for (const title of "abcd") await send("POST", ISSUES, { title });
  expect(counts).toEqual([1, 2, 2, 3]);
});

test("rate limits take their REST and GraphQL forms", async ({ github, clock, send }) => {
  const both = async () => [
    await send("GET", "/user"),
    await send("POST", "/graphql", { query: "{ viewer { login } }" }),
  ];
  github.intercept({}, { kind: "primary-limit", seconds: 90 }, { times: 2 });
  const [rest, graphql] = await both();
  expect([rest.status, rest.headers.get("x-ratelimit-remaining")]).toEqual([403, "0"]);
  expect(Number(rest.headers.get("x-ratelimit-reset"))).toBe(Math.floor(clock.now / 1000) + 90);
  expect([graphql.status, graphql.body.errors[0].type]).toEqual([200, "RATE_LIMITED"]);
  github.intercept({ kind: "rest" }, { kind: "secondary-limit", status: 429, seconds: 7 });
  github.intercept("query", { kind: "secondary-limit", status: 200, seconds: null });
  expect(
    (await both()).map(({ status, headers, body }) => [status, headers.get("retry-after"), JSON.stringify(body)]),
  ).toEqual([
    [429, "7", expect.stringContaining("secondary rate limit")],
    [200, null, expect.stringContaining("secondary rate limit")],
  ]);
});

test("the command prints its address and serves a new repository", async ({ dir, git }) => {
  const main = join(import.meta.dirname, "../main.ts");
  const child = spawn(process.execPath, ["--import", "tsx", main, "--dir", join(dir, "new")], { env: { TMPDIR: dir } });
  const exited = once(child, "exit");
  try {
    const [line] = await Promise.race([once(child.stdout, "data"), exited]);
    const response = await fetch(`${JSON.parse(line).api_url}/user/repos`, {
      method: "POST",
      headers: { authorization: "Bearer token-owner" },
      body: JSON.stringify({ name: "app", auto_init: true }),
    });
    expect((await git("ls-remote", (await response.json()).clone_url)).out).toContain("refs/heads/main");
  } finally {
    child.kill();
    await exited;
  }
});
