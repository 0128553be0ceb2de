import { test as base } from "vitest";
import { FAKE_CLAUDE, REAL_CLAUDE } from "./model/model.ts";
import { type Scene, startScene } from "./scene.ts";

const PARTS = ["dir", "home", "clock", "github", "model", "ralph", "owner", "agent", "stranger"] as const;

function storiesWith(claude: string) {
  return base.extend<{ scene: Scene } & Pick<Scene, (typeof PARTS)[number]>>({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    scene: async ({}, use) => {
      const scene = await startScene(claude);
      scene.ralph.launch.usesResident = claude === FAKE_CLAUDE;
      await use(scene);
      await scene.close();
    },
    ...Object.fromEntries(PARTS.map((part) => [part, ({ scene }, use) => use(scene[part])])),
  });
}

/** A story with the real Claude Code. */
export const test = storiesWith(REAL_CLAUDE);
/** A story with the fake one, which costs a fraction: for those that are not about the agent. */
export const quickTest = storiesWith(FAKE_CLAUDE);
