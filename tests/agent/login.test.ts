import { execFile } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "vitest";
import { agentDriver } from "../../src/agent/agent.ts";
import { workReportSchema } from "../../src/agent/api/report.ts";
import { ROLES } from "../../src/job/briefing/roles.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { REAL_CLAUDE } from "../support/model/model.ts";
import { loginExpired } from "../support/model/turns.ts";
import { defaults, test } from "./fixture.ts";

const contextOf = ({ paths, envWithoutToken }) => ({
  paths,
  env: envWithoutToken,
  secrets: new Secrets(),
  now: Date.now,
});
const endOf = (bench, settings = {}) =>
  agentDriver.readLoginEnd([{ ...defaults.agent, ...settings }], contextOf(bench));

function runAgent(bench) {
  const agent = agentDriver.load({ ...defaults.agent, command: REAL_CLAUDE }, contextOf(bench), "ralph");
  return agent.runUnattended({
    abilities: ROLES.implement.abilities,
    reportSchema: workReportSchema,
    ...{ prompt: "Work.", model: null, effort: null, budgetUsd: 1, timeoutMs: 100_000, onEvent() {} },
    ...{ checkout: bench.cwd, folders: { read: [], write: [] }, transcript: bench.transcript },
    signal: new AbortController().signal,
    wrap: async ({ command, args, env }) => ({
      command,
      args,
      cwd: bench.cwd,
      env: { ...bench.envWithoutToken, ...env },
    }),
  });
}

test("a login's end is the date that Claude Code states, and concerns no key or token", async ({ bench, model }) => {
  model.storeLogin(bench.paths.claudeLogin, { endsAt: Date.now() + 5 * 86_400_000 });
  const env = { ...bench.envWithoutToken, CLAUDE_CONFIG_DIR: bench.paths.claudeLogin };
  const { stdout } = await promisify(execFile)(REAL_CLAUDE, ["auth", "status"], { env, cwd: bench.cwd });

  expect(endOf(bench)).toEqual({ kind: "dated", at: Date.parse(JSON.parse(stdout).loginExpiresAt) });
  expect([endOf(bench, { billing: "api" }), endOf(bench, { env: { CLAUDE_CODE_OAUTH_TOKEN: "t" } })]).toEqual([
    null,
    null,
  ]);
});

test.for([
  ["refused", { loggedIn: false }, "login", { kind: "expired" }],
  ["unanswered", { isRenewalUp: false }, "outage", null],
  ["granted, and its token is refused too", {}, "login", null],
])("a renewal that is %s", async ([, service, cause, end], { bench, model }) => {
  model.storeLogin(bench.paths.claudeLogin, { expired: true });
  Object.assign(model, service).queue(loginExpired());

  expect((await runAgent(bench)).ending).toMatchObject({ kind: "account", cause });
  expect((await agentDriver.readFinishedSession(bench.transcript)).ending).toMatchObject({ cause });
  expect(endOf(bench)).toEqual(end);
});

test("no other login takes the place of ralph's own until its folder is gone", ({ bench, model }) => {
  const kind = () => agentDriver.findLogin(bench.env, bench.paths).kind;
  const file = model.storeLogin(bench.paths.claudeLogin);
  writeFileSync(file, "");
  expect(kind()).toBe("own");
  writeFileSync(join(bench.paths.claudeLogin, ".claude.json"), "{}");
  rmSync(file);
  expect(kind()).toBe("own");
  rmSync(bench.paths.claudeLogin, { recursive: true });
  expect(kind()).toBe("token");
});
