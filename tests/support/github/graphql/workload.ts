// GitHub gives up on a query that takes too much work. Where it does so is not published, so a test sets the limits.
import type { GraphQLResolveInfo } from "graphql";
import type { WorkLimits } from "../world/world.ts";

type Path = GraphQLResolveInfo["path"];

const STATUS_FIELDS = ["mergeable", "mergeStateStatus", "statusCheckRollup"];

export class OverLimit extends Error {
  constructor() {
    super("Resource limits for this query exceeded.");
  }
}

/** Counts what one query resolves. Each field beyond a limit fails. */
export class Workload {
  readonly #limits: WorkLimits;
  readonly #counted = { nodes: new Set<Path>(), pullStatuses: new Set<Path>() };

  constructor(limits: WorkLimits) {
    this.#limits = limits;
  }

  charge({ path, fieldName }: GraphQLResolveInfo): void {
    if (typeof path.prev?.key === "number") this.#count("nodes", path.prev);
    const pull = STATUS_FIELDS.includes(fieldName) && enclosingPull(path);
    if (pull) this.#count("pullStatuses", pull);
  }

  #count(what: "nodes" | "pullStatuses", item: Path): void {
    const counted = this.#counted[what];
    if (!counted.has(item) && counted.size >= (this.#limits[what] ?? Number.POSITIVE_INFINITY)) throw new OverLimit();
    counted.add(item);
  }
}

function enclosingPull(path: Path | undefined): Path | undefined {
  return path?.typename === "PullRequest" ? path.prev : path && enclosingPull(path.prev);
}
