import type { User } from "../world/model.ts";
import type { World } from "../world/world.ts";
import { checkShapes } from "./check-shapes.ts";
import { issueShapes } from "./issue-shapes.ts";
import { pullShapes } from "./pull-shapes.ts";
import { repoShapes } from "./repo-shapes.ts";

export type Shapes = ReturnType<typeof shapesFor>;

/** The JSON of everything REST returns, as one viewer sees it. */
export function shapesFor(world: World, apiRoot: string, viewer: User | undefined) {
  const base = repoShapes(world, apiRoot, viewer);
  return { ...base, ...issueShapes(world, base), ...pullShapes(world, base), ...checkShapes(world, base) };
}
