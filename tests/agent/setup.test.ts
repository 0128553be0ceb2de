import { join } from "node:path";
import { expect } from "vitest";
import { parseReport } from "../../src/agent/api/report.ts";
import { agentEnvironment } from "../../src/agent/claude/invocation.ts";
import { checkClaudeVersion, locateClaude, readClaudeVersion } from "../../src/agent/claude/locate.ts";
import { findLogin, loginSecrets } from "../../src/agent/claude/login.ts";
import { REAL_CLAUDE, TOKEN } from "../support/model/model.ts";
import { defaults, test } from "./fixture.ts";

test("ralph's own login comes before a token, and a token before the owner's file", ({ bench, model }) => {
  const CLAUDE_CONFIG_DIR = join(bench.home, "elsewhere");
  const file = model.storeLogin(CLAUDE_CONFIG_DIR);
  const owners = findLogin({ CLAUDE_CONFIG_DIR }, bench.paths);
  expect(owners).toMatchObject({ kind: "owner", write: [file], variables: { CLAUDE_CONFIG_DIR } });
  expect(loginSecrets(owners, bench.env)).toEqual([
    TOKEN,
    expect.stringMatching(/oat01/),
    expect.stringMatching(/ort01/),
  ]);
  expect(findLogin({ ...bench.env, CLAUDE_CONFIG_DIR }, bench.paths)).toMatchObject({ kind: "token", write: [] });
  model.storeLogin(bench.paths.claudeLogin);
  expect(findLogin(bench.env, bench.paths)).toMatchObject({ kind: "own", write: [bench.paths.claudeLogin] });
});

test("an API key reaches the agent only with API billing, and a GitHub token never", ({ bench }) => {
  const host = { ANTHROPIC_API_KEY: "secret-1", GH_TOKEN: "secret-2" };
  const secretsWith = (billing) => {
    const agent = { ...defaults.agent, billing, env: { ANTHROPIC_AUTH_TOKEN: "secret-3" } };
    const variables = agentEnvironment({ host, agent, login: findLogin(host, bench.paths) });
    return Object.values(variables).filter((value) => value.startsWith("secret"));
  };
  expect(secretsWith("subscription")).toEqual([]);
  expect(secretsWith("api")).toEqual(["secret-1", "secret-3"]);
});

test("a missing, broken or old Claude Code is named", async ({ bench }) => {
  const env = { HOME: bench.home, PATH: bench.cwd };
  expect(() => locateClaude("claude", env)).toThrow("claude is not on PATH");
  const broken = bench.file("home/.local/bin/claude", "#!/bin/sh\necho oops >&2; exit 1", 0o755);
  expect(locateClaude("claude", env)).toBe(broken);
  await expect(readClaudeVersion(broken, env)).rejects.toThrow("exited with code 1: oops");
  checkClaudeVersion(await readClaudeVersion(REAL_CLAUDE, bench.env));
  checkClaudeVersion("2.10.0");
  checkClaudeVersion("2.1.259");
  for (const old of ["2.1.99", "2.1.258"]) expect(() => checkClaudeVersion(old)).toThrow("too old");
});

test("a report needs an outcome and a summary, and blank extras are dropped", () => {
  const report = { outcome: "done", summary: "Did it." };
  expect(parseReport({ ...report, title: " ", notes: null, other: 1 })).toEqual(report);
  expect([null, "done", { outcome: "done" }, { ...report, outcome: "ok" }].map((it) => parseReport(it))).toEqual(
    Array(4).fill(null),
  );
});
