// What tells a rehearsal's issue and pull request from real work.

/** The hidden key of the issue. */
export const ISSUE_KEY = "rehearsal";

/** No issue has the number 0, so no run, digest or statistic takes a pull request from such a branch for ralph's work. */
const BRANCH_PREFIX = "ralph/0-rehearsal-";

/** Each rehearsal has a new issue, and so a new branch. */
export function rehearsalBranch(issue: number): string {
  return `${BRANCH_PREFIX}${issue}`;
}

export function isRehearsalBranch(branch: string): boolean {
  return branch.startsWith(BRANCH_PREFIX);
}
