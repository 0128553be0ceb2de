import { expect } from "vitest";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

test("a night has one comment however many follow it, a quiet run writes nothing, and a full log is replaced", async ({
  owner,
  agent,
  ralph,
  clock,
  github,
}) => {
  agent.finishesEverything();
  await owner.filesReadyIssue("One");
  await ralph.runs();
  const log = await owner.logIssue();
  github.fillWithComments(log, "owner", 150);
  clock.advance("8h");
  await owner.filesReadyIssue("Two");
  await ralph.runs();
  expect((await owner.digests()).map(({ body }) => body)).toEqual([
    expect.stringMatching(/Night of Tuesday[\s\S]*— One[\s\S]*— Two/),
  ]);

  const writes = github.writes().length;
  clock.advance("16h");
  await ralph.runs();
  expect(github.writes()).toHaveLength(writes);

  github.fillWithComments(log, "owner", 2260);
  await owner.filesReadyIssue("Three");
  await ralph.runs();
  expect((await owner.issue(log)).state).toBe("closed");
  expect((await owner.digests()).map(({ body }) => body)).toEqual([
    expect.stringMatching(/Night of Wednesday.*What happened\n\n✅ \S+ — Three/s),
  ]);
});

test("a public log shows nothing of a private repo, which gets a log of its own, pinned if there is room", async ({
  owner,
  agent,
  ralph,
}) => {
  const site = await owner.createsRepo("acme/site");
  for (const name of [site, "acme/secret-project"]) ralph.configureRepo(name);
  ralph.configure({ digest: { repo: site } });
  for (let count = 0; count < 3; count++) await owner.pins(await owner.filesIssue(site, "Pinned"));
  const hidden = await owner.filesReadyIssue("Private title");
  await owner.filesReadyIssue("Public title", "", site);
  await owner.marksBlocked(await owner.filesReadyIssue("Blocked", "", site), hidden);
  agent.finishesEverything();
  await ralph.failsToRun();

  const open = `${(await owner.logIssue(site)).body} ${await owner.digest(site)}`;
  expect(open).toMatch(
    /Public title[\s\S]*A repo in the config[\s\S]*an issue in a private repo[\s\S]*The sandbox is off for acme\/site\./,
  );
  expect(open).not.toMatch(/acme\/app|Private title|secret-project/);
  expect(await owner.digest(APP)).toContain("Private title");
});

test("a run on one of the configured repos keeps to the usual log, and leaves standing what the others showed", async ({
  owner,
  agent,
  ralph,
}) => {
  const site = await owner.createsRepo("acme/site", { private: true });
  ralph.configureRepo(site);
  await owner.filesReadyIssue("Waiting", "After #99");
  await owner.filesReadyIssue("Unclear");
  await owner.filesReadyIssue("Done");
  agent.asks("Red or blue?", { recommending: "Red" });
  agent.finishesEverything();
  await ralph.runs();
  await owner.filesReadyIssue("Quick", "", site);
  await ralph.runs(site);
  expect(await owner.logIssue(site)).toBeUndefined();
  expect(await owner.digest()).toMatch(/Waiting: Waits for acme\/app#99[\s\S]*✅ acme\/site#1/);
  const [plan] = (await owner.digest()).split("What happened");
  expect(plan).toMatch(/Red or blue[\s\S]*Quick[\s\S]*Done/);
  expect((await owner.logIssue()).body).toMatch(/Red or blue[\s\S]*Waiting/);
  expect((await ralph.exitsWith(0, "status")).stdout).toMatch(/Unclear[\s\S]*Waiting|Waiting[\s\S]*Unclear/);
});

test("a parked issue whose label is taken off is dropped, and the digest says so once", async ({
  owner,
  agent,
  ralph,
  github,
}) => {
  const [dropped, closed] = [await owner.filesReadyIssue("One"), await owner.filesReadyIssue("Two")];
  for (let count = 0; count < 2; count++) agent.asks("Red or blue?", { recommending: "Red" });
  await ralph.runs();
  await owner.comments(dropped, "Blue");
  for (const issue of [dropped, closed]) await owner.unlabels(issue, "needs-decision");
  await owner.closes(closed);
  expect((await ralph.runs("--json")).stdout).toContain("Dropped, because");
  expect((await owner.digest()).match(/⏸.*\n.*\./g)).toEqual([
    "⏸ acme/app#1 — One\nDropped, because `needs-decision` was taken off. Apply `ready` to have ralph go on.",
  ]);

  const writes = github.writes().length;
  await ralph.runs();
  expect([agent.sessions(), github.writes().length]).toEqual([2, writes]);
});

test("the morning's digest still says that the gate ended the night", async ({ owner, ralph, clock }) => {
  ralph.configure({ usage: { command: `echo '{"week":{"percent":75}}'` } });
  await owner.filesReadyIssue("One");
  await ralph.runs();
  clock.advance("12h");
  await ralph.runs();
  await owner.filesReadyIssue("Two");
  await ralph.runs();
  expect(await owner.digest()).toMatch(
    /Two: Waits for the window.*\n\n---\n\nEarlier: the usage gate was closed. The week's usage is past 70%.*\nRun ended: nothing/,
  );
});
