import slugify from "@sindresorhus/slugify";
import { sameName } from "../config/repo-name.ts";
import type { Login } from "../github/shapes.ts";

const SLUG_LENGTH = 40;

/** The number in `ralph/12` or `ralph/12-any-slug`. */
export function issueOfBranch(branch: string): number | null {
  const digits = /^ralph\/([1-9]\d{0,8})(?:-[a-z0-9-]+)?$/.exec(branch)?.[1];
  return digits ? Number(digits) : null;
}

/** The issue that a pull request of ralph's own is for. Anyone can name a branch in a fork `ralph/12`. */
export function issueOfOwnPull(
  pull: { branch: string; author: Login; isCrossRepository: boolean },
  viewer: string,
): number | null {
  return !pull.isCrossRepository && sameName(pull.author ?? "", viewer) ? issueOfBranch(pull.branch) : null;
}

interface BranchChoice {
  issue: number;
  title: string;
  /** The branch of the issue's last job. */
  last: string | null;
  onRemote: readonly string[];
  /** Branches whose pull request was merged or closed. */
  finished: readonly string[];
}

/** The branch that holds the issue's unfinished work, else a name that has not been used. */
export function planBranch({ issue, title, last, onRemote, finished }: BranchChoice): string {
  const saved = [
    last,
    ...onRemote
      .filter((branch) => issueOfBranch(branch) === issue)
      .sort()
      .reverse(),
  ];
  const resumed = saved.find((branch) => branch !== null && !finished.includes(branch));
  if (resumed) return resumed;
  const words = slugify(title, { decamelize: false }).replace(/[^a-z0-9-]/g, "");
  const slug = words.length > SLUG_LENGTH ? words.slice(0, SLUG_LENGTH + 1).replace(/-[^-]*$/, "") : words;
  const name = [`ralph/${issue}`, slug].filter(Boolean).join("-");
  for (let serial = 1; ; serial++) {
    const branch = serial === 1 ? name : `${name}-${serial}`;
    if (!finished.includes(branch) && !onRemote.includes(branch)) return branch;
  }
}

/** Where the mirror keeps a job's commits. */
export function keptRef(issue: number, name: string): string {
  return `refs/attempts/${issue}/${name}`;
}
