import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startPhone } from "../support/phone.ts";
import { pullTest } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

/** Whole weeks, so that the window is still open. */
const YEAR = 364 * 86_400_000;

test("what runs stored with the clock a year ahead holds nothing once it is right, and they delete no log", async ({
  owner,
  agent,
  ralph,
  clock,
  github,
}) => {
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url } });
  await owner.filesReadyIssue("One");
  agent.commits("one.ts");
  await ralph.runs();
  const listLogs = () => readdirSync(join(ralph.state, "logs"), { recursive: true });
  const logs = listLogs();
  await owner.filesReadyIssue("Two");

  clock.set(clock.now() + YEAR);
  phone.status = 503;
  ralph.configureRepo(APP, { setup: "exit 1" });
  await ralph.failsToRun();
  await ralph.exitsWith(0, "pause", "--for", "2h");
  github.intercept({ kind: "graphql" }, { kind: "primary-limit", seconds: 3000 });
  expect((await ralph.runs()).stdout).toContain("rate limit is used up");
  expect(listLogs()).toEqual(expect.arrayContaining(logs));

  clock.set(clock.now() - YEAR);
  phone.status = 200;
  ralph.configureRepo(APP, { setup: "true" });
  agent.commits("two.ts");
  await ralph.runs();
  expect(await owner.pulls(APP)).toHaveLength(2);
  expect(JSON.stringify(phone.alerts())).toContain("exit 1");
  const digests = await owner.digests();
  expect(digests).toHaveLength(2);
  expect(digests[0].body).toMatch(/✅ acme\/app#1.*✅ acme\/app#4/s);
});

pullTest(
  "the waits for CI and for a quiet base end on time after the clock was ahead",
  async ({ pull, owner, ralph, clock }) => {
    const expectEndAfter = async (duration: string, reason: string) => {
      for (const jump of [YEAR, -YEAR]) {
        clock.set(clock.now() + jump);
        const { holds } = await ralph.plans();
        if (jump > 0) expect(holds).toMatchObject([{ reason }]);
      }
      clock.advance(duration);
      expect((await ralph.plans()).queue).toMatchObject([{ number: pull.number }]);
    };
    await owner.setsStatus(APP, pull.head, "failure", { context: "test" });
    await owner.setsStatus(APP, pull.head, "pending", { context: "approval" });
    await expectEndAfter("121m", "ci-pending");
    ralph.configure({ review: { settle: "15m" } });
    await owner.pushes(APP, "main", { "README.md": "theirs\n" });
    await expectEndAfter("16m", "base-settling");
  },
);
