import { expect } from "vitest";
import { person } from "../support/github/person.ts";
import { report } from "../support/model/turns.ts";
import { pullTest as test } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { useFakeClaude, useRealClaude } from "../support/world.ts";

/** The agent reports each of `rules` as a lesson from the first feedback that it is given. */
const learns =
  (...rules) =>
  ({ prompt }) => {
    const id = /^## Feedback `(.+?)`/m.exec(prompt)[1];
    return report({ outcome: "no_change", summary: "Noted.", lessons: rules.map((rule) => ({ id, ...rule })) });
  };

async function teaches({ owner, agent, ralph }, pull, ...rules) {
  const comment = await owner.comments(pull, "As a rule, do it differently.");
  agent.does(learns(...rules.map((rule) => (typeof rule === "string" ? { text: rule } : rule))));
  await ralph.runs();
  return comment;
}

const lessonsPulls = async (owner) =>
  (await owner.pulls(APP, { state: "all" })).filter(({ head }) => head.includes("lessons"));

test("rules from feedback gather in one pull request, and one that the owner dropped never comes back", async ({
  scene,
  pull,
  owner,
  agent,
  ralph,
}) => {
  useRealClaude(scene);
  await owner.pushes(APP, "main", { "CLAUDE.md": "# App\r\n\r\n- Use tabs.\r\n" });
  const source = await teaches(scene, pull, "Never mock the database.", "use tabs", {
    id: "comment-1",
    text: "Made up.",
  });
  const [first] = await lessonsPulls(owner);
  const fileOn = ({ head }) => owner.file(APP, "CLAUDE.md", head);
  expect(await fileOn(first)).toBe(
    "# App\r\n\r\n- Use tabs.\r\n\r\n## Lessons from reviews\r\n\r\n- Never mock the database.\r\n",
  );
  expect(first.body).toContain(`- Never mock the database. ([source](${source.url}))`);
  expect(await owner.digest()).toContain("Proposed 1 rule from your feedback");

  useFakeClaude(scene);
  await owner.pushes(APP, first.head, { "CLAUDE.md": "# App\n\n## Lessons from reviews\n\n## Other\n" });
  ralph.losesDatabase();
  await teaches(scene, pull, "never mock the database", "Dates are UTC.");
  expect(await fileOn(first)).toBe("# App\n\n## Lessons from reviews\n\n- Dates are UTC.\n\n## Other\n");
  expect(await lessonsPulls(owner)).toHaveLength(1);

  await owner.closes(first);
  ralph.losesDatabase();
  await teaches(scene, pull, "Never mock the database!", "Dates are UTC.", "Name things plainly.");
  const [, second] = await lessonsPulls(owner);
  expect(await fileOn(second)).toMatch(/Use tabs\.\s+## Lessons from reviews\s+- Name things plainly\.\r\n$/);

  useRealClaude(scene);
  await owner.merges(second);
  // With the database, the night's allowance was lost.
  scene.clock.advance("24h");
  await owner.filesReadyIssue("Next");
  agent.commits("b.ts");
  await ralph.runs();
  expect(scene.model.sessions.at(-1).seen).toContain("Name things plainly.");
  expect(agent.sessions()).toBe(4);
  expect(JSON.parse((await ralph.exitsWith(0, "stats", "--json")).stdout)).toMatchObject({
    opened: 2,
    merged: 0,
    closed: 0,
  });
});

test("a bot's feedback teaches nothing, and nothing does with review.lessons off", async ({
  scene,
  pull,
  owner,
  agent,
  ralph,
  github,
}) => {
  const comments = [{ path: "map.ts", body: "Always add a header.", subject_type: "file" }];
  await person(github, "copilot-pull-request-reviewer[bot]").reviews(pull, { comments });
  agent.does(learns({ text: "Always add a header." }));
  await ralph.runs();
  ralph.configure({ review: { lessons: false } });
  await teaches(scene, pull, "Dates are UTC.");
  expect([agent.sessions(), await lessonsPulls(owner)]).toEqual([2, []]);
});

test("a lesson waits while auto-merge is on, and costs nothing else", async ({ scene, pull, owner, ralph, clock }) => {
  await teaches(scene, pull, "Dates are UTC.");
  const [lessons] = await lessonsPulls(owner);
  expect(await owner.file(APP, "CLAUDE.md", lessons.head)).toMatch(/- Dates are UTC\.\n$/);
  await owner.armsAutoMerge(lessons);
  await teaches(scene, pull, "Name things plainly.");
  expect(await owner.tip(APP, lessons.head)).toBe(lessons.sha);
  expect(await owner.digest()).toMatch(/A lesson.*Auto-merge is on/);

  await owner.disarmsAutoMerge(lessons);
  clock.advance("10m");
  await ralph.runs();
  expect((await owner.pull(lessons)).body).toMatch(/- Dates are UTC.*\n- Name things plainly/);
});
