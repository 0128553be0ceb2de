import { type GitHub, repoParameters } from "./client.ts";

/** Closes it without merging, and leaves its branch. Safe to repeat. */
export async function closePull(github: GitHub, repo: string, number: number): Promise<void> {
  await github.rest.pulls.update({ ...repoParameters(repo), pull_number: number, state: "closed" });
}
