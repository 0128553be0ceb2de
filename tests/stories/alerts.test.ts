import { rmSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { commit, hang, loginExpired, report } from "../support/model/turns.ts";
import { eventually, startPhone } from "../support/phone.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, plainTest as test } from "../support/world.ts";

async function phoneOf(ralph, settings = {}) {
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url, ...settings } });
  return phone;
}

test("a question is sent while the run goes on, and the digest at its end, each once", async ({
  owner,
  agent,
  ralph,
}) => {
  const phone = await phoneOf(ralph, { command: "exit 1" });
  const asked = await owner.filesReadyIssue("Add a paid plan");
  await owner.filesReadyIssue("Export a bundle");
  const busy = hang();
  agent.asks("Bill **monthly** or yearly?", { recommending: "Monthly" });
  agent.does(busy, commit("bundle.ts"), done());
  const run = ralph.start("run");
  await busy.reached;
  await eventually(() => expect(phone.alerts()).toHaveLength(1));
  busy.release();
  expect(await run.ended).toMatchObject({ code: 0, stderr: expect.stringContaining("notify.command") });
  await ralph.runs();

  const question = await owner.lastCommentOn(asked);
  expect(phone.alerts()).toMatchObject([
    {
      title: "❓ acme/app#1 — Add a paid plan",
      body: "Bill monthly or yearly?\nRecommended: Monthly",
      url: question.url,
    },
    {
      title: "ralph's digest: 1 PR opened, 1 question",
      body: "✅ acme/app#2 — Export a bundle",
      url: (await owner.digests())[0].url,
    },
  ]);
  expect(question.body).not.toContain("@owner");
});

test("what falls in the quiet hours comes as one summary, even if the first try fails", async ({
  owner,
  agent,
  ralph,
  clock,
}) => {
  const phone = await phoneOf(ralph);
  clock.advance("3h");
  await owner.filesReadyIssue("Upgrade the database");
  agent.does(report({ outcome: "blocked", summary: "There is no database." }));
  await owner.filesReadyIssue("Export a bundle");
  agent.commits("a.ts");
  await ralph.runs();
  expect(phone.alerts()).toEqual([]);

  clock.advance("8h");
  phone.status = 503;
  await ralph.runs();
  clock.advance("2m");
  phone.status = 200;
  await ralph.runs();
  expect(phone.alerts()).toMatchObject([
    {
      title: "ralph: 2 alerts while you were away",
      body: expect.stringMatching(
        /^⚠️ acme\/app#1 — Upgrade the database\nThe agent is blocked. There is no database.\nhttp.*\n\nralph's digest/,
      ),
      url: (await owner.digests())[0].url,
    },
  ]);
});

test("an expired login is said once, whether an attempt or the gate meets it", async ({
  owner,
  agent,
  model,
  ralph,
  clock,
}) => {
  askClaudeForUsage({ ralph });
  const phone = await phoneOf(ralph);
  const issue = await owner.filesReadyIssue("Export a bundle");
  agent.does(loginExpired());
  await ralph.failsToRun();
  model.loggedIn = false;
  clock.advance("30m");
  await ralph.failsToRun();
  expect(phone.alerts()).toMatchObject([{ body: expect.stringContaining("run: ralph login"), url: issue.url }]);
});

test("unreadable usage is said once, and the status bar never asks again for it", async ({
  owner,
  model,
  ralph,
  clock,
  github,
}) => {
  askClaudeForUsage({ ralph });
  const phone = await phoneOf(ralph);
  await owner.filesReadyIssue("Export a bundle");
  Object.assign(model.usage, { endpointStatus: 429, week: null });
  await ralph.failsToRun();
  clock.advance("30m");
  await ralph.failsToRun();
  expect(phone.alerts()).toMatchObject([{ body: expect.stringContaining("Usage cannot be read") }]);

  const asked = () => ({ ...model.counts, github: github.requests.length });
  const before = asked();
  expect(JSON.parse((await ralph.exitsWith(0, "status", "--bar")).stdout).class).toEqual(["error"]);
  expect((await ralph.exitsWith(0, "status")).stdout).toMatch(/Gate +closed. Usage cannot be read/);
  expect(asked()).toEqual(before);
});

test("a refused GitHub token is said once, and again only after it had worked", async ({ ralph, github }) => {
  const phone = await phoneOf(ralph);
  for (const revoked of [true, true, false, true]) {
    github.token("owner").revoked = revoked;
    await ralph.exitsWith(revoked ? 1 : 0, "run");
  }
  const refusal = { body: expect.stringContaining("GitHub refused the token from GH_TOKEN") };
  expect(phone.alerts()).toMatchObject([refusal, refusal]);
});

test("a broken config is said once through the last good one, and again only after it had worked", async ({
  ralph,
  clock,
}) => {
  const phone = await phoneOf(ralph);
  await ralph.runs();
  await ralph.exitsWith(2, "run", "--config", "mistyped.yaml");
  await ralph.exitsWith(2, "run", "no repo");
  writeFileSync(ralph.configFile, "repos: [");
  await ralph.exitsWith(2, "run", "--dry-run");
  expect(phone.alerts()).toEqual([]);

  clock.advance("3h");
  await ralph.exitsWith(2, "run");
  expect(phone.alerts()).toEqual([]);
  clock.advance("9h");
  await ralph.exitsWith(2, "run");
  await ralph.exitsWith(2, "run");
  const broken = { body: expect.stringContaining("config.yaml:1"), url: expect.stringMatching(/\/acme\/app$/) };
  expect(phone.alerts()).toMatchObject([broken]);
  const { stdout } = await ralph.exitsWith(0, "status", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ state: "error", detail: broken.body });

  ralph.configure({});
  await ralph.runs();
  rmSync(ralph.configFile);
  await ralph.exitsWith(2, "daemon", "--config", ralph.configFile);
  expect(phone.alerts()).toMatchObject([broken, { body: expect.stringContaining("does not exist") }]);
});

test("on a second account's token, the question and the digest mention the owner", async ({ owner, agent, ralph }) => {
  await owner.addsCollaborator(APP, "second-account");
  ralph.env.GH_TOKEN = "token-second-account";
  const issue = await owner.filesReadyIssue("Add a paid plan");
  agent.asks("Monthly or yearly?", { recommending: "Monthly" });
  await ralph.runs();
  expect((await owner.lastCommentOn(issue)).body).toMatch(/\ncc @owner$/);
  expect(await owner.digest()).toContain("\ncc @owner");
});
