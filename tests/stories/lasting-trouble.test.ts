import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { commit, costing, misbehave, planLimit } from "../support/model/turns.ts";
import { eventually, startPhone } from "../support/phone.ts";
import { AGENT_GRACE_TIMERS } from "../support/ralph-command.ts";
import { APP, done } from "../support/scene.ts";
import { quickTest, plainTest as test } from "../support/world.ts";

const SITE = "acme/site";

test("the subscription's limit does not hold a repo that is billed to an API key", async ({
  owner,
  agent,
  ralph,
  clock,
}) => {
  await owner.createsRepo(SITE, { private: true });
  ralph.env.ANTHROPIC_API_KEY = "sk-ant-api-made-up";
  ralph.configure({ usage: { night_usd: 50 } });
  ralph.configureRepo(SITE, { agent: { billing: "api" } });
  await owner.filesReadyIssue("On the subscription");
  await owner.filesReadyIssue("On the key", "", SITE);
  agent.does(planLimit(clock.now() + 7 * 86_400_000));
  agent.commits("site.ts");
  expect(JSON.parse((await ralph.runs("--json")).stdout).holds).toMatchObject([{ repo: APP, reason: "gate" }]);
  expect([await owner.pulls(APP), await owner.pulls(SITE)]).toMatchObject([[], [{ title: "On the key" }]]);
});

test("a session that is recovered from its transcript reaches the night's dollars once", async ({
  owner,
  agent,
  ralph,
}) => {
  await owner.filesReadyIssue("Export a bundle");
  agent.does(costing({ output: 20_000 }, commit("bundle.ts")), misbehave({ do: "linger" }), done());
  const run = ralph.startHolding(AGENT_GRACE_TIMERS, "run");
  const logs = join(ralph.state, "logs");
  const cost = await eventually(() => {
    const name = readdirSync(logs, { recursive: true, encoding: "utf8" }).find((it) => it.endsWith(".jsonl"));
    return Number(/"total_cost_usd":([\d.]+)/.exec(readFileSync(join(logs, name), "utf8"))[1]);
  });
  run.kill();
  await run.ended;
  await ralph.runs();
  await ralph.runs();
  expect(cost).toBeGreaterThan(0);
  expect(JSON.parse((await ralph.exitsWith(0, "status", "--json")).stdout).usage.tonight.usd).toBeCloseTo(cost);
});

test("an unreadable repo is told once it has lasted, and an outage of all GitHub after an hour", async ({
  owner,
  ralph,
  github,
  clock,
  dir,
}) => {
  const phone = await startPhone();
  await owner.createsRepo(SITE, { private: true });
  ralph.configure({ notify: { webhook: phone.url, quiet: "never" } });
  await owner.addsCollaborator(SITE, "second-account");
  writeFileSync(join(dir, "token"), "token-second-account");
  ralph.configureRepo(SITE, { token_file: join(dir, "token") });
  const alertsAfter = async (...waits) => {
    const counts = [];
    for (const wait of waits) {
      clock.advance(wait);
      await ralph.failsToRun();
      counts.push(phone.alerts().length);
    }
    return counts;
  };
  const failing = (match) => github.intercept(match, { kind: "answer", status: 403 }, { times: Infinity });
  const site = failing({ login: "second-account" });
  expect(await alertsAfter("1m", "5m", "15m", "1h")).toEqual([0, 0, 1, 1]);
  site.remove();
  await ralph.runs();

  failing(() => true);
  expect(await alertsAfter("1m", "50m", "15m", "3h")).toEqual([1, 1, 2, 2]);
  expect(phone.alerts().map(({ body }) => body)).toEqual([
    expect.stringContaining("acme/site: It could not be read."),
    expect.stringContaining("not been able to use GitHub for over an hour"),
  ]);
});

test("an error that meets a shutdown is logged", async ({ ralph, github }) => {
  const run = ralph.start("run");
  const stop = async () => {
    run.kill("SIGTERM");
    await eventually(() => expect(run.output.stderr).toContain("Stopping"));
  };
  github.intercept({ kind: "graphql" }, { kind: "before", run: stop });
  github.intercept({ kind: "graphql" }, { kind: "answer", status: 401 });
  expect(await run.ended).toMatchObject({ code: 130, stderr: expect.stringMatching(/While stopping: .*refused/) });
});

quickTest("an agent that cannot be started still gets its closing reading of usage", async ({ scene }) => {
  const { owner, agent, ralph, github, dir } = scene;
  const reads = join(dir, "reads");
  ralph.configure({ usage: { command: `echo read >> ${reads}; echo '{"week":{"percent":20}}'` } });
  await owner.filesReadyIssue("It looks wrong", `![](${github.apiUrl}/user-attachments/assets/one)`);
  // Screenshots are fetched just before the session, whose sandbox then cannot make its caches.
  const spoilCaches = () => {
    rmSync(join(ralph.state, "caches"), { recursive: true, force: true });
    writeFileSync(join(ralph.state, "caches"), "");
  };
  github.intercept(/user-attachments/, { kind: "before", run: spoilCaches });
  github.intercept(/user-attachments/, { kind: "answer", status: 200, body: "GIF89a and so on" });
  await ralph.failsToRun();
  expect([agent.sessions(), readFileSync(reads, "utf8")]).toEqual([0, "read\nread\n"]);
});
