import { expect } from "vitest";
import { plantPulls } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

const log = (...entries: string[]) => `# Changelog\n\n## Unreleased\n\n${entries.join("")}\n## 1.0.0\n\n- First\n`;

/** main gets the files of `base`, two pull requests get those of `one` and `two`, and the owner merges the first. */
async function collide(scene, base, one, two) {
  const { owner, ralph } = scene;
  ralph.configure({ review: { settle: 0 } });
  ralph.configureRepo(APP, { verify: "true" });
  await owner.pushes(APP, "main", base);
  const [first, second] = await plantPulls(scene, [one, two]);
  const plan = (await ralph.exitsWith(0, "review")).stdout.replaceAll(/\s+/g, " ");
  await owner.merges(first, "squash");
  return { plan, second };
}

test("a conflict in a changelog or under `merge=union` costs no session", async ({ scene, owner, agent, ralph }) => {
  const { plan, second } = await collide(
    scene,
    { "CHANGELOG.md": log("- Old\n"), "names.txt": "x\n", ".gitattributes": "names.txt merge=union\n" },
    { "CHANGELOG.md": log("- Old\n- A\n"), "names.txt": "x\na\n" },
    { "CHANGELOG.md": log("- Old\n- B\n"), "names.txt": "x\nb\n" },
  );
  expect(plan).toContain("ralph will resolve");
  for (const _ of [1, 2]) await ralph.runs();
  expect(await owner.file(APP, "CHANGELOG.md", second.head)).toBe(log("- Old\n- A\n- B\n"));
  expect([await owner.file(APP, "names.txt", second.head), agent.sessions()]).toEqual(["x\nb\na\n", 0]);
  expect(await owner.digest()).toContain("kept both sides in `CHANGELOG.md`, `names.txt`");
});

test("two edits of one changelog line go to the agent", async ({ scene, agent, ralph }) => {
  const listing = (entry) => ({ "CHANGELOG.md": log(entry) });
  const { plan } = await collide(scene, listing("- Old\n"), listing("- A\n"), listing("- B\n"));
  expect(plan).not.toContain("ralph will resolve");
  agent.commits("CHANGELOG.md", log("- A and B\n"));
  for (const _ of [1, 2]) await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/## Conflicts with.*CHANGELOG/s);
});
