import { test as base } from "vitest";
import { FAKE_CLAUDE, REAL_CLAUDE } from "./model/model.ts";
import { type Scene, startScene, useClaude } from "./scene.ts";

const PARTS = ["dir", "home", "clock", "github", "model", "ralph", "owner", "agent", "stranger"] as const;

/** Asking Claude Code for usage would start it twice more for each session, and most stories are not about that. */
const STEADY_USAGE = { command: `echo '{"week":{"percent":20}}'` };

function storiesWith(claude: string, settings = {}) {
  return base.extend<{ scene: Scene } & Pick<Scene, (typeof PARTS)[number]>>({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's needs from this pattern
    scene: async ({}, use) => {
      const scene = await startScene(claude);
      scene.ralph.configure({ usage: STEADY_USAGE, ...settings });
      scene.ralph.launch.usesResident = true;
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
/** A quick story with the sandbox off: for those about what ralph decides and posts, wherever the commands run. */
export const plainTest = storiesWith(FAKE_CLAUDE, { sandbox: { mode: "off" } });

// Each of these holds for the rest of the story that calls it. A file can give one to `beforeEach`.

/** Has ralph read usage as it does by default, so that `model.usage` counts. */
export function askClaudeForUsage({ ralph }): void {
  ralph.configure({ usage: { command: undefined } });
}

/** Gives each command a process of its own, started by the launcher, in place of the resident. */
export function useLauncher({ ralph }): void {
  ralph.launch.usesResident = false;
}

/** Switches to the fake agent, for the runs of a story that are not about the agent. */
export function useFakeClaude(scene): void {
  useClaude(scene, FAKE_CLAUDE);
}

/** Switches to the real Claude Code. */
export function useRealClaude(scene): void {
  useClaude(scene, REAL_CLAUDE);
}

/** Switches the sandbox back on, in a plain story. */
export function useSandbox({ ralph }): void {
  ralph.configure({ sandbox: { mode: "required" } });
}
