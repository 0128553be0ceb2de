import slugify from "@sindresorhus/slugify";
import { issueOfBranch } from "../model/branch-names.ts";

const SLUG_LENGTH = 40;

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
