import { expect } from "vitest";
import { plantPulls } from "../support/pull-world.ts";
import { APP } from "../support/scene.ts";
import { plainTest as test } from "../support/world.ts";

const log = (...entries: string[]) => `# Changelog\n\n## Unreleased\n\n${entries.join("")}\n## 1.0.0\n\n- First\n`;

/** Two pull requests that each write `path`, of which the owner merges the first. */
async function collide(scene, path: string, [base, one, two]: string[], files = {}) {
  const { owner, ralph } = scene;
  ralph.configure({ review: { settle: 0 } });
  ralph.configureRepo(APP, { verify: "true" });
  await owner.pushes(APP, "main", { [path]: base, ...files });
  const [first, second] = await plantPulls(scene, [{ [path]: one }, { [path]: two }]);
  const plan = (await ralph.exitsWith(0, "review")).stdout;
  await owner.merges(first, "squash");
  return { plan, second };
}

test.for([
  ["CHANGELOG.md", [log("- Old\n"), log("- Old\n- A\n"), log("- Old\n- B\n")], {}, log("- Old\n- A\n- B\n")],
  ["names.txt", ["x\n", "x\na\n", "x\nb\n"], { ".gitattributes": "names.txt merge=union\n" }, "x\nb\na\n"],
] as const)(
  "a conflict in %s costs no session",
  async ([path, texts, files, merged], { scene, owner, agent, ralph }) => {
    const { plan, second } = await collide(scene, path, [...texts], files);
    expect(plan.replaceAll(/\s+/g, " ")).toContain("ralph will resolve");
    for (const _ of [1, 2]) await ralph.runs();
    expect([await owner.file(APP, path, second.head), agent.sessions()]).toEqual([merged, 0]);
    expect(await owner.digest()).toContain(`kept both sides in \`${path}\``);
  },
);

test("two edits of one changelog line go to the agent", async ({ scene, agent, ralph }) => {
  const { plan } = await collide(scene, "CHANGELOG.md", [log("- Old\n"), log("- A\n"), log("- B\n")]);
  expect(plan.replaceAll(/\s+/g, " ")).not.toContain("ralph will resolve");
  agent.commits("CHANGELOG.md", log("- A and B\n"));
  for (const _ of [1, 2]) await ralph.runs();
  expect(agent.lastPrompt()).toMatch(/## Conflicts with.*CHANGELOG/s);
});
