import { expect, onTestFinished } from "vitest";
import { createWorld } from "./world.ts";

/** A world that is removed when the test ends. `does` runs a script in a workspace, and expects it to pass. */
export async function testWorld(files?) {
  const world = await createWorld(files);
  onTestFinished(world.remove);
  const does = async (workspace, script, options = {}) => {
    const result = await world.run(workspace, `set -e; ${script}`, options);
    expect(result, result.output).toMatchObject({ kind: "passed" });
    return result.output.trim();
  };
  return { ...world, does };
}
