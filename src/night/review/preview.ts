import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { markdownToText } from "../../markdown/parse.ts";
import type { Review } from "../../morning/review/review.ts";
import { folderName } from "../job/workshop.ts";
import type { Sources } from "../observe/observe.ts";
import type { Plan } from "../plan/plan.ts";
import { planPolicy } from "../plan/plan-policy.ts";
import { planWork } from "../plan/plan-work.ts";
import type { RepoSnapshot, Snapshot } from "../plan/snapshot.ts";
import type { RunOptions } from "../run-options.ts";
import { withSnapshot } from "../with-snapshot.ts";
import { holdBack, type Surroundings } from "./hold-back.ts";
import { readReview } from "./read-review.ts";

/** The plan as of now. It takes no lock, runs no `verify`, and writes nothing to GitHub. */
export function previewReview(options: RunOptions): Promise<Review> {
  return withSnapshot(options, async (snapshot, sources) => {
    const { holds } = planWork(snapshot, planPolicy(options.config.schedule, snapshot.now, null));
    const review = await withBorrowedMirrors(options, snapshot.repos, (borrowing) =>
      readReview(sources, borrowing, { snapshot, holds, verifyIn: [] }),
    );
    const unread = snapshot.troubles.map((trouble) => ({ ...trouble, error: markdownToText(trouble.detail) }));
    return { ...review, failures: [...review.failures, ...unread] };
  });
}

/** `holdBack` for a command that does not hold the lock. */
export function previewHolds(plan: Plan, snapshot: Snapshot, sources: Sources, options: Surroundings): Promise<Plan> {
  return withBorrowedMirrors(options, snapshot.repos, (borrowing) => holdBack(plan, snapshot, sources, borrowing));
}

/** A run may be at work in the mirrors, so what is missing is fetched into scratch ones that borrow their objects. */
async function withBorrowedMirrors<Options extends Surroundings, T>(
  options: Options,
  repos: readonly RepoSnapshot[],
  use: (borrowing: Options) => Promise<T>,
): Promise<T> {
  const mirrors = mkdtempSync(join(tmpdir(), "ralph-review-"));
  try {
    for (const { repo, pulls } of repos) {
      const objects = join(`${folderName(repo.id)}.git`, "objects");
      if (pulls.length === 0 || !existsSync(join(options.paths.mirrors, objects))) continue;
      mkdirSync(join(mirrors, objects, "info"), { recursive: true });
      writeFileSync(join(mirrors, objects, "info/alternates"), `${join(options.paths.mirrors, objects)}\n`);
    }
    return await use({ ...options, paths: { ...options.paths, mirrors } });
  } finally {
    rmSync(mirrors, { recursive: true, force: true });
  }
}
