import { type Git, GitError } from "../../git/run-git.ts";
import { UserError } from "../../system/user-error.ts";

/** Puts the checkout on `branch`, making it from where the checkout stands if it is new. Uncommitted work comes along. */
export async function ensureOnBranch(git: Git, branch: string): Promise<void> {
  const { exitCode } = await git(["check-ref-format", `refs/heads/${branch}`], { accept: [1] });
  if (exitCode !== 0 || /^(-|@$|HEAD$)/.test(branch)) {
    throw new UserError(`The PRD's branch name ${JSON.stringify(branch)} is not one that git accepts.`, {
      hint: "Use a name such as ralph/cart.",
    });
  }
  if ((await readCurrentBranch(git)) === branch) return;
  await refuseIfHeld(git, branch);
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

/**
 * After an iteration. The person's prompt may ask for a branch for each story, so only the default branch is left:
 * there the PRD has every story open again, and the next iteration would commit to it. Returns warnings.
 */
export async function returnToBranch(git: Git, branch: string): Promise<string[]> {
  try {
    const current = await readCurrentBranch(git);
    if (current === branch) return [];
    if (!(await isDefaultBranch(git, current))) return [`The checkout has left the PRD's branch, ${branch}.`];
    await ensureOnBranch(git, branch);
    return [`The checkout was left on ${current}, and is back on ${branch}. See whether ${current} gained commits.`];
  } catch (error) {
    // Git does not run once the loop is stopped, and the PRD still has to be looked at.
    if (error instanceof GitError && error.kind === "aborted") return [];
    throw error;
  }
}

export async function readDefaultBranchWarning(git: Git): Promise<string[]> {
  const current = await readCurrentBranch(git);
  if (!(await isDefaultBranch(git, current))) return [];
  return [
    `The stories will be committed to the default branch, ${current}. To keep them apart, give the PRD a "branchName" such as ralph/feature.`,
  ];
}

async function refuseIfHeld(git: Git, branch: string): Promise<void> {
  const { stdout } = await git(["for-each-ref", "--format=%(refname) %(worktreepath)", `refs/heads/${branch}`]);
  const [, ref, folder] = /^(\S+) (.+)/.exec(stdout) ?? [];
  if (ref !== `refs/heads/${branch}`) return;
  throw new UserError(`The PRD's branch ${branch} is checked out in ${folder}.`, {
    hint: "To go on with it, start the loop in that folder, without --worktree. If it is gone, run: git worktree prune",
    exitCode: 1,
  });
}

async function isDefaultBranch(git: Git, branch: string): Promise<boolean> {
  const remote = await git(["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"], { accept: [1, 128] });
  const named = remote.stdout.trim().replace("refs/remotes/origin/", "");
  return (named ? [named] : ["main", "master", "trunk"]).includes(branch);
}

async function readCurrentBranch(git: Git): Promise<string> {
  return (await git(["branch", "--show-current"])).stdout.trim();
}
