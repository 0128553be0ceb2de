import type { Login } from "../github/shapes.ts";
import { isOwnLogin, type Viewer } from "./viewer.ts";

/** The number in `ralph/12` or `ralph/12-any-slug`. */
export function issueOfBranch(branch: string): number | null {
  const digits = /^ralph\/([1-9]\d{0,8})(?:-[a-z0-9-]+)?$/.exec(branch)?.[1];
  return digits ? Number(digits) : null;
}

/** The issue that a pull request of ralph's own is for. Anyone can name a branch in a fork `ralph/12`. */
export function issueOfOwnPull(
  pull: { branch: string; author: Login; isCrossRepository: boolean },
  viewer: Viewer,
): number | null {
  return !pull.isCrossRepository && isOwnLogin(pull.author, viewer) ? issueOfBranch(pull.branch) : null;
}

/** The branch of a repo's first, second or later pull request of lessons. */
export function lessonsBranch(serial: number): string {
  return serial === 1 ? "ralph/lessons" : `ralph/lessons-${serial}`;
}

/** A pull request can be aimed at another of ralph's branches, which holds code that nobody has accepted. */
export function isOwnersBranch(name: string): boolean {
  return !name.startsWith("ralph/");
}

/** Where the mirror keeps a job's commits. */
export function keptRef(issue: number, name: string): string {
  return `refs/attempts/${issue}/${name}`;
}
