import { expect } from "vitest";
import { startPhone } from "../support/phone.ts";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

test("a log with the owner's notes is still the log, keeps them, and pauses ralph even without the database", async ({
  owner,
  agent,
  ralph,
  clock,
}) => {
  await owner.filesReadyIssue("One");
  agent.commits("one.ts");
  await ralph.runs();
  const log = await owner.logIssue();
  await owner.edits(log, { body: `Away until Monday.\r\n\r\n${log.body}\r\n\r\nRenew the token.` });
  await owner.labels(log, "paused");
  await owner.filesReadyIssue("Two");
  ralph.losesDatabase();
  clock.advance("1h");
  expect((await ralph.runs()).stdout).toContain("paused by the paused label");
  expect(await owner.logIssue()).toMatchObject({
    number: log.number,
    body: expect.stringMatching(/^Away until Monday\.\n\n🤖.*Held \(1\).*\n\nRenew the token\.$/s),
  });
  expect((await ralph.exitsWith(0, "why", `${APP}#${log.number}`)).stdout).toContain("It is ralph's log");
});

test("a label that was renamed or deleted is reported once, and one that ralph never saw is not", async ({
  owner,
  ralph,
}) => {
  const phone = await startPhone();
  ralph.configure({ notify: { webhook: phone.url } });
  await ralph.runs();
  expect(phone.alerts()).toEqual([]);

  await owner.filesReadyIssue("One");
  await owner.renamesLabel(APP, "ready", "approved");
  await owner.deletesLabel(APP, "backlog");
  ralph.configure({ labels: { needs_decision: "question" } });
  await ralph.runs();
  await ralph.runs();
  expect(phone.alerts().map(({ body }) => body)).toEqual([
    expect.stringMatching(/ready\W+was renamed or deleted.*labels\.ready/),
    expect.stringMatching(/backlog\W+was renamed or deleted/),
  ]);
  expect((await owner.digest()).match(/`\w+` was renamed or deleted/g)).toHaveLength(2);
});
