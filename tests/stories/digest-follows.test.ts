import { expect } from "vitest";
import { plantPulls } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

const green = { jobs: [{ name: "test", conclusion: "success" }] };

test("the review plan follows checks and merges by edits, also once the night has turned", async ({
  owner,
  agent,
  ralph,
  github,
  clock,
}) => {
  ralph.configureRepo(APP, { verify: "true" });
  github.recordWorkflowRun(APP, "main", green);
  for (const title of ["One", "Two"]) await owner.filesReadyIssue(title);
  agent.finishesEverything();
  await ralph.runs();
  expect(await owner.digest()).toMatch(/Need care \(2\).*CI has not started yet.*pass `verify` together/s);

  const [first, second] = (await owner.pulls(APP)).sort((a, b) => a.number - b.number);
  github.recordWorkflowRun(APP, first.head, green);
  clock.advance("12h");
  expect((await ralph.runs()).stderr).not.toContain("Verifying");
  expect(await owner.digest()).toMatch(/Quick merges \(1\).*Need care \(1\).*CI has not run.*pass `verify` together/s);

  const writes = github.writes().length;
  clock.advance("12h");
  ralph.losesDatabase();
  await ralph.runs();
  expect(github.writes()).toHaveLength(writes);

  await owner.merges(first);
  await owner.closes(second);
  await ralph.runs();
  expect((await owner.digests()).map(({ body }) => body)).toEqual([
    expect.stringMatching(/Night of Tuesday[^\n]*\n\n✅ \S+ — One.*— Two/s),
  ]);
});

test("a failed setup is no verdict on pull requests merged together, and is tried again", async ({
  owner,
  agent,
  ralph,
  clock,
}) => {
  // Only the merged tree has both files.
  ralph.configureRepo(APP, { setup: "test ! -e a.txt || test ! -e b.txt", verify: "true" });
  await plantPulls({ owner }, [{ "a.txt": "\n" }]);
  await owner.filesReadyIssue("Add b");
  agent.commits("b.txt");
  await ralph.runs();
  expect(await owner.digest()).toMatch(/Quick merges \(2\).*could not be verified together/s);
  expect(await owner.digest()).not.toContain("❌");

  ralph.configureRepo(APP, { setup: "true" });
  clock.advance("31m");
  await ralph.runs();
  expect(await owner.digest()).toContain("pass `verify` together");
});
