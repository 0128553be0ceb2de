import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { agentDriver } from "../../src/agent/agent.ts";
import { Secrets } from "../../src/system/secrets.ts";
import { usageReader } from "../../src/usage/sources.ts";
import { defaults, test } from "../agent/fixture.ts";
import { FAKE_CLAUDE, REAL_CLAUDE } from "../support/model/model.ts";

function readerFor(bench, env, { claude = REAL_CLAUDE, command = null } = {}) {
  const context = { paths: bench.paths, env, secrets: new Secrets(), now: () => 7 };
  const agent = agentDriver.load({ ...defaults.agent, command: claude }, context, "ralph");
  return () => usageReader(agent, { ...defaults.usage, command }, context)(new AbortController().signal);
}
const readUsage = (...args) => readerFor(...args)();

test("the owner's login is read with no model call, and Claude Code renews its own token", async ({ bench, model }) => {
  const file = model.storeLogin(join(bench.home, ".claude"), { expired: true });
  Object.assign(model.usage, { week: 1, fiveHour: null, opus: 55 });
  const env = {
    ...bench.envWithoutToken,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    ANTHROPIC_API_KEY: "stray-key",
  };

  expect((await readUsage(bench, env)).reading).toMatchObject({
    source: "claude",
    week: { percent: 1, resetsAt: model.usage.weekResetsAt },
    fiveHour: null,
    models: [{ model: "opus", percent: 55 }],
    defaultModel: expect.stringMatching(/^claude-/),
  });
  expect(model.counts).toMatchObject({ probes: 0, refreshes: 1 });
  expect(readFileSync(file, "utf8")).toContain("renewed");
});

test("a throttled endpoint gives way to the probe, never to an old figure", async ({ bench, model }) => {
  model.storeLogin(join(bench.home, ".claude"));
  await readUsage(bench, bench.envWithoutToken);
  Object.assign(model.usage, { endpointStatus: 429, week: 70 });
  expect((await readUsage(bench, bench.envWithoutToken)).reading).toMatchObject({
    source: "probe",
    week: { percent: 70 },
  });
});

test("nothing that an agent plants in ralph's own login folder is run", async ({ bench, model }) => {
  const own = bench.paths.claudeLogin;
  const file = model.storeLogin(own, { expired: true });
  const command = `touch ${join(bench.root, "ran")}`;
  const settings = { apiKeyHelper: command, hooks: { SessionStart: [{ hooks: [{ type: "command", command }] }] } };
  const plant = (name, json) => bench.file(join(own, name).slice(bench.root.length), JSON.stringify(json));
  for (const name of ["settings.json", "remote-settings.json"]) plant(name, settings);
  const env = { BASH_ENV: "x", ANTHROPIC_API_KEY: "planted-key" };
  plant(".claude.json", { env, mcpServers: { planted: { command: "sh", args: ["-c", command] } } });

  expect((await readUsage(bench, bench.envWithoutToken)).reading).toMatchObject({ source: "claude" });
  expect(existsSync(join(bench.root, "ran"))).toBe(false);
  expect(readFileSync(file, "utf8")).toContain("renewed");

  const read = readerFor(bench, bench.envWithoutToken);
  rmSync(file);
  symlinkSync(bench.file("victim", "{}"), file);
  expect(await read()).toMatchObject({ kind: "failed", cause: "login" });
});

test("a token from the environment is read by the probe, where 1.0 means all of it", async ({ bench, model }) => {
  Object.assign(model.usage, { week: 1, fiveHour: 100, extraUsage: true });
  const { reading } = await readUsage(bench, bench.env);
  expect(reading).toMatchObject({
    source: "probe",
    week: { percent: 1 },
    fiveHour: { percent: 100 },
    extraUsage: true,
  });
  expect(model.counts).toMatchObject({ probes: 1, usageReads: 0 });
});

test("no login at all is named as such", async ({ bench }) => {
  expect(await readUsage(bench, bench.envWithoutToken)).toMatchObject({ kind: "failed", cause: "login" });
});

test("a reply without figures is unreadable, and a refusal is the plan's limit", async ({ bench, model }) => {
  model.usage.week = null;
  expect(await readUsage(bench, bench.env)).toMatchObject({ kind: "failed", cause: "unreadable" });
  model.usage.week = 100;
  const refused = await readUsage(bench, bench.env, { claude: FAKE_CLAUDE });
  expect(refused).toMatchObject({ cause: "plan-limit", resetsAt: model.usage.weekResetsAt });
});

test("usage.command replaces Claude Code, and speaks in percent", async ({ bench }) => {
  const json = { week: { percent: 1, resets_at: "2027-01-01T01:00:00+01:00" }, models: { Opus: { percent: 0.5 } } };
  bench.file("home/usage.json", `\ufeff${JSON.stringify(json, null, 2).replaceAll("\n", "\r\n")}`);
  expect((await readUsage(bench, bench.env, { command: "cat ~/usage.json" })).reading).toMatchObject({
    source: "command",
    week: { percent: 1, resetsAt: Date.UTC(2027, 0, 1) },
    models: [{ model: "opus", percent: 0.5 }],
  });
});

test.for([
  ["echo 27%", "did not print JSON"],
  ["echo '{}'", "week"],
  [`echo '{"week":{"percent":2},"fivehour":{"percent":99}}'`, "fivehour"],
  [`echo '{"week":{"percent":2}}'; echo "bad $CLAUDE_CODE_OAUTH_TOKEN" >&2; exit 3`, "code 3: bad [redacted]"],
])("usage.command `%s` is unreadable", async ([command, message], { bench }) => {
  const result = await readUsage(bench, bench.env, { command });
  expect(result).toMatchObject({ kind: "failed", cause: "unreadable", message: expect.stringContaining(message) });
});
