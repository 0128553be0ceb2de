import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import {
  apiError,
  bash,
  commit,
  costing,
  hang,
  loginExpired,
  onCredits,
  onExtraUsage,
  overloaded,
  planLimit,
  unknownModel,
  write,
} from "../support/model/turns.ts";
import { startPhone } from "../support/phone.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, plainTest, test, useFakeClaude } from "../support/world.ts";

const using = (model, usage) => () => Object.assign(model.usage, usage);

beforeEach(askClaudeForUsage);

test("the night's points close the gate after the attempt that crosses them, except for the owner's own feedback", async ({
  owner,
  agent,
  model,
  ralph,
  clock,
}) => {
  await owner.filesReadyIssue("One");
  const waiting = await owner.filesReadyIssue("Two");
  agent.does(using(model, { week: 30 }), commit("a.ts"), done());
  await ralph.runs();
  const [pull] = await owner.pulls(APP);
  expect(await owner.labelsOn(waiting)).toEqual(["ready"]);
  expect(await owner.digest()).toMatch(
    /Two: Waits for the usage gate[\s\S]*Run ended: the usage gate is closed.*\nUsage: week 20% → 30% \(allowance 10 points\)\./,
  );

  useFakeClaude({ ralph });
  await owner.comments(pull, "Why?");
  agent.replies("Because", using(model, { week: 32 }));
  await ralph.runs();
  await owner.comments(pull, "And why that?");
  expect((await ralph.plans()).holds.map(({ reason }) => reason)).toEqual(["gate", "gate"]);
  clock.advance("23h");
  expect((await ralph.plans()).queue).toHaveLength(2);
});

test("the week and the 5-hour window close it before any attempt, and it is not read again until it may have changed", async ({
  owner,
  agent,
  model,
  ralph,
  clock,
  github,
}) => {
  await owner.filesReadyIssue("One");
  Object.assign(model.usage, { week: 71 });
  expect((await ralph.runs("--now")).stdout).toMatch(/usage gate is closed.*70%/);
  const [probes, writes] = [model.counts.probes, github.writes().length];
  await ralph.runs();
  expect([model.counts.probes, github.writes().length]).toEqual([probes, writes]);

  clock.advance("61m");
  Object.assign(model.usage, { week: 30, fiveHour: 81 });
  expect((await ralph.runs()).stdout).toMatch(/usage gate is closed.*5-hour.*80%/);
  expect((await ralph.exitsWith(0, "usage")).stdout).toMatch(
    /Week +30% \(limit 70%\).*\n5 hours +81% \(limit 80%\).*\nTonight +0 of 10 points.*\nGate +closed/,
  );
  expect(agent.sessions()).toBe(0);
});

test("usage that cannot be read closes it, with exit code 1, and reading backs off", async ({
  owner,
  agent,
  model,
  ralph,
  clock,
  home,
}) => {
  delete ralph.env.CLAUDE_CODE_OAUTH_TOKEN;
  model.storeLogin(join(home, ".claude"));
  Object.assign(model.usage, { week: null, fiveHour: null, endpointStatus: 429 });
  await owner.filesReadyIssue("One");
  await ralph.failsToRun();
  const counts = { ...model.counts };
  await ralph.failsToRun();
  expect(model.counts).toEqual(counts);
  expect(await owner.digest()).toContain("Usage cannot be read");

  clock.advance("6m");
  Object.assign(model.usage, { week: 20, fiveHour: 10 });
  agent.commits("a.ts");
  await ralph.runs();
  expect(await owner.pulls(APP)).toHaveLength(1);
});

test("paid extra usage interrupts the attempt", async ({ owner, agent, ralph }) => {
  const issue = await owner.filesReadyIssue("One");
  agent.does(commit("a.ts"), onExtraUsage(bash("ls")), hang());
  await ralph.runs();
  expect(await owner.labelsOn(issue)).toEqual(["ready"]);
  expect(await owner.digest()).toMatch(
    /⏸ acme\/app#1 — One\nInterrupted so as not to draw paid extra usage\.\nThe work is saved/,
  );
});

test("with API billing the key reaches the agent, and dollars are the gate", async ({ owner, agent, model, ralph }) => {
  ralph.env.ANTHROPIC_API_KEY = "sk-ant-api-made-up";
  ralph.configure({ agent: { billing: "api" }, usage: { night_usd: 0.2 } });
  await owner.filesReadyIssue("One");
  await owner.filesReadyIssue("Two");
  agent.does(costing({ output: 40_000 }, commit("a.ts")), done());
  await ralph.runs();
  expect(model.sessions.map(({ credential }) => credential)).toEqual(["sk-ant-api-made-up"]);
  expect(await owner.digest()).toMatch(/usage gate is closed.*\nUsage: \$0\.\d\d \(allowance \$0\.20\)\./);
});

test("a plan limit saves the work, changes no label, waits for the reset, and the issue resumes behind the others", async ({
  owner,
  agent,
  ralph,
  clock,
}) => {
  const issue = await owner.filesReadyIssue("One");
  await owner.filesReadyIssue("Two");
  agent.does(write("draft.ts", "\n"), planLimit(clock.now() + 2 * 3_600_000));
  await ralph.runs();
  clock.advance("90m");
  await ralph.runs("--now");
  expect([agent.sessions(), await owner.labelsOn(issue), await owner.commentsOn(issue)]).toEqual([1, ["ready"], []]);

  useFakeClaude({ ralph });
  clock.advance("35m");
  agent.commits("two.ts");
  agent.commits("one.ts");
  await ralph.runs();
  expect((await owner.pulls(APP)).map(({ head }) => head)).toEqual(["ralph/2-two", "ralph/1-one"]);
  expect(await owner.files(APP, "ralph/1-one")).toEqual(["README.md", "draft.ts", "one.ts"]);
});

test.for([
  ["an expired login", loginExpired(), /login is missing or has expired.*ralph login/],
  ["an outage", overloaded(), /Claude is not answering/],
])(
  "%s costs one session of twenty, is said once, and passes by itself",
  async ([_name, failure, notice], { owner, agent, ralph, clock, github }) => {
    for (let count = 0; count < 20; count++) await owner.filesReadyIssue("Issue");
    agent.does(failure);
    await ralph.failsToRun();
    expect(agent.sessions()).toBe(1);
    expect(await owner.digest()).toMatch(notice);

    const writes = github.writes().length;
    clock.advance("1h");
    agent.does(failure);
    await ralph.failsToRun();
    expect([agent.sessions(), github.writes().length]).toEqual([2, writes]);
    expect((await owner.issues(APP)).filter(({ labels }) => labels.join() === "ready")).toHaveLength(20);
    clock.advance("2h");
    expect((await ralph.plans()).queue).toHaveLength(20);
  },
);

plainTest.for([
  ["a reply on credits", {}, [onCredits(bash("ls")), hang()], /paid usage credits, and not to your plan/],
  [
    "a refused API key",
    { billing: "api", env: { ANTHROPIC_API_KEY: "sk-ant-api-made-up" } },
    [apiError(401, "authentication_error", "invalid x-api-key")],
    /ANTHROPIC_API_KEY is refused/,
  ],
])("%s closes the gate under its own name, and parks nothing", async ([, settings, turns, notice], { scene }) => {
  const { owner, agent, ralph } = scene;
  const phone = await startPhone();
  ralph.configure({ agent: settings, usage: { night_usd: 5 }, notify: { webhook: phone.url } });
  const issues = [await owner.filesReadyIssue("One"), await owner.filesReadyIssue("Two")];
  agent.does(...turns);
  expect((await ralph.failsToRun()).stdout).not.toContain("ralph login");
  expect(phone.alerts()).toMatchObject([{ body: expect.stringMatching(notice) }]);
  expect(await Promise.all(issues.map((issue) => owner.labelsOn(issue)))).toEqual([["ready"], ["ready"]]);
  expect(agent.sessions()).toBe(1);
});

plainTest.for([
  ["credits", onCredits, /paid usage credits/, false],
  ["extra usage, before a second look,", onExtraUsage, /paid extra usage/, true],
])("a last reply on %s keeps its work, and is told once", async ([, paid, notice, second_look], { scene }) => {
  const { owner, agent, ralph } = scene;
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url }, review: { second_look } });
  await owner.filesReadyIssue("One");
  agent.does(commit("a.ts"), paid(done()));
  await ralph.runs();
  expect(await owner.pulls(APP)).toHaveLength(1);
  expect(await owner.digest()).toMatch(notice);
  const told = () => phone.alerts().filter(({ body }) => notice.test(body));
  expect(told()).toHaveLength(1);

  await owner.filesReadyIssue("Two");
  await ralph.startCheaply("run").ended;
  expect([agent.sessions(), told().length]).toEqual([1, 1]);
});

test("a mistyped model holds the repo, and what a tool prints about limits closes nothing", async ({
  owner,
  agent,
  ralph,
}) => {
  const issue = await owner.filesReadyIssue("Rate limits");
  agent.does(unknownModel());
  await ralph.failsToRun();
  expect(await owner.labelsOn(issue)).toEqual(["ready"]);
  expect(await owner.digest()).toMatch(/⏸ acme\/app\nThe agent could not start.*model/);

  agent.does(
    bash("echo Claude usage limit reached. 429 rate_limit_error"),
    commit("a.ts"),
    done({ summary: "You've hit your 5-hour limit" }),
  );
  expect((await ralph.runs("--now")).stdout).toContain("Run ended: nothing left to do.");
  expect(await owner.pulls(APP)).toHaveLength(1);
});

plainTest(
  "an issue that is interrupted three times while others succeed is parked",
  async ({ owner, agent, ralph, clock }) => {
    const cursed = await owner.filesReadyIssue("Cursed");
    for (let night = 1; night <= 3; night++) {
      if (night > 1) {
        await owner.filesReadyIssue("Fine");
        agent.commits(`${night}.ts`);
      }
      expect(await owner.labelsOn(cursed)).toEqual(["ready"]);
      agent.does(commit(`try-${night}.ts`), overloaded());
      await ralph.startQuickly(["run"]).ended;
      clock.advance("24h");
    }
    expect(await owner.labelsOn(cursed)).toEqual(["needs-attention"]);
    expect((await owner.lastCommentOn(cursed)).body).toContain("interrupted three times");
    expect(await owner.files(APP, "ralph/1-cursed")).toEqual(["README.md", "try-1.ts", "try-2.ts", "try-3.ts"]);
  },
);

plainTest(
  "usage.command is the only source when set, and a lost database counts tonight as spent",
  async ({ owner, agent, model, ralph }) => {
    ralph.configure({ usage: { command: `echo '{"week": {"percent": 12}, "five_hour": {"percent": 1}}'` } });
    await owner.filesReadyIssue("One");
    agent.commits("a.ts");
    await ralph.runs();
    expect(model.counts).toMatchObject({ probes: 0, usageReads: 0 });

    ralph.losesDatabase();
    await owner.filesReadyIssue("Two");
    expect((await ralph.runs()).stdout).toContain("usage gate is closed");
    expect((await owner.digests()).map(({ body }) => body)).toEqual([
      expect.stringMatching(/✅ acme\/app#1[\s\S]*Two: Waits for the usage gate/),
    ]);
  },
);
