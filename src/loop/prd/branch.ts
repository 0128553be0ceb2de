import { type Git, GitError } from "../../git/run-git.ts";
import { UserError } from "../../process/user-error.ts";

/** Puts the checkout on `branch`, making it from where the checkout stands if it is new. Uncommitted work comes along. */
export async function ensureOnBranch(git: Git, branch: string): Promise<void> {
  const { exitCode } = await git(["check-ref-format", `refs/heads/${branch}`], { accept: [1] });
  if (exitCode !== 0 || /^(-|@$|HEAD$)/.test(branch)) {
    throw new UserError(`The PRD's branch name ${JSON.stringify(branch)} is not one that git accepts.`, {
      hint: "Use a name such as ralph/cart.",
    });
  }
  if ((await readCurrentBranch(git)) === branch) return;
  const { stdout } = await git([
    "for-each-ref",
    "--format=%(refname)",
    `refs/heads/${branch}`,
    `refs/remotes/*/${branch}`,
  ]);
  const exists = stdout.split("\n").some((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") === branch);
  try {
    await git(exists ? ["switch", "--no-overwrite-ignore", branch] : ["switch", "--create", branch]);
  } catch (error) {
    if (!(error instanceof GitError) || error.kind !== "failed") throw error;
    throw new UserError(`The checkout could not be put on the PRD's branch ${branch}. ${error.message}`, {
      hint: "Commit or stash what is in the way, or change the branch name in the PRD.",
      exitCode: 1,
    });
  }
}

export async function readDefaultBranchWarning(git: Git): Promise<string[]> {
  const current = await readCurrentBranch(git);
  const remote = await git(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"], { accept: [1, 128] });
  const named = remote.stdout.trim().replace("refs/remotes/origin/", "");
  if (!(named ? [named] : ["main", "master", "trunk"]).includes(current)) return [];
  return [
    `The stories will be committed to the default branch, ${current}. To keep them apart, give the PRD a "branchName" such as ralph/feature.`,
  ];
}

async function readCurrentBranch(git: Git): Promise<string> {
  return (await git(["branch", "--show-current"])).stdout.trim();
}
