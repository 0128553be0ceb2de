import { expect } from "vitest";
import { commit, hang } from "../support/model/turns.ts";
import { pullTest } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { askClaudeForUsage, plainTest as test } from "../support/world.ts";

const repoOf = ({ prompt }) => /Repository (\S+),/.exec(prompt)[1];

test("jobs run side by side, one per repo unless it allows more, under one allowance and one digest", async ({
  owner,
  model,
  ralph,
}) => {
  askClaudeForUsage({ ralph });
  ralph.configure({ concurrency: 4 });
  const site = await owner.createsRepo("acme/site");
  ralph.configureRepo(site, { concurrency: 2 });
  for (const repo of [APP, APP, site, site, site]) await owner.filesReadyIssue("Issue", "", repo);
  const working = [hang(), hang(), hang()];
  for (const [index, turn] of working.entries()) model.queue(turn, commit(`${index}.ts`), done());
  const run = ralph.start("run");
  await Promise.all(working.map(({ reached }) => reached));
  expect(model.sessions.map(repoOf).sort()).toEqual([APP, site, site]);

  model.usage.week = 31;
  for (const { release } of working) release();
  expect((await run.ended).code).toBe(0);
  expect([model.sessions.length, (await owner.pulls(APP)).length, (await owner.pulls(site)).length]).toEqual([3, 1, 2]);
  expect((await owner.digests()).map(({ body }) => body.match(/^✅ acme/gm).length)).toEqual([3]);
  expect(JSON.parse((await ralph.exitsWith(0, "usage", "--json")).stdout).tonight.points).toBe(11);
});

pullTest(
  "an idle run asks once for each twenty repos, and nothing about a settled pull request",
  async ({ pull, owner, ralph, github, clock }) => {
    for (let count = 1; count < 30; count++) ralph.configureRepo(await owner.createsRepo(`acme/repo-${count}`));
    await owner.comments(pull, "🤖 ralph (nightly loop)\n\nAn old answer");
    for (let warmUp = 0; warmUp < 2; warmUp++) {
      await ralph.runs();
      clock.advance("2m");
    }
    const before = github.requests.length;
    await ralph.runs();
    const asked = github.requests.slice(before).map(({ body }) => body.query);
    expect(asked.filter((query) => query.includes("repository("))).toHaveLength(2);
    expect(asked.length).toBeLessThanOrEqual(3);
  },
);

pullTest(
  "the daemon waits out a burst of comments, and takes them in one attempt",
  async ({ pull, owner, agent, ralph, github, clock }) => {
    ralph.configure({ schedule: { daemon_poll: "1s" } });
    const pollsTwice = async () => {
      const second = github.intercept(
        ({ body }) => body?.query?.includes("viewer"),
        { kind: "before", run: () => {} },
        { skip: 1 },
      );
      const daemon = ralph.start("daemon");
      await second.reached;
      daemon.kill("SIGTERM");
      await daemon.ended;
    };
    await owner.comments(pull, "First");
    // A comment counts as fresh for a minute either side of its time. From here that lasts as long as a test may take.
    clock.set(clock.now() - 59_000);
    await pollsTwice();
    clock.advance("59s");
    expect(agent.sessions()).toBe(0);

    await owner.comments(pull, "Second");
    clock.advance("61s");
    agent.replies("Done");
    await pollsTwice();
    expect([agent.sessions(), agent.lastPrompt().match(/^## Feedback/gm).length]).toEqual([1, 2]);
  },
);
