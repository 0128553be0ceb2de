/** The confirmation prompt. It lists what a rehearsal writes to GitHub. */
export function renderQuestion(repos: readonly string[]): string {
  const writes =
    "ralph files an issue, pushes a branch and opens a draft pull request, which the repo's watchers will see";
  return `Rehearse a job in ${repos.join(", ")}? With no model, ${writes}. It closes both, and leaves you the branch to delete. If the backlog label is missing, it creates that.`;
}
