// What the owner does to a base branch: force-pushing a file of data off it, renaming it, and breaking it.
import { findObject, listCommits } from "../support/github/world/history.ts";
import { BROKEN } from "./commands.ts";
import { baseOf, type Project, type Removal, type Story } from "./story.ts";

export async function pushData(story: Story, project: Project): Promise<void> {
  const file = `data-${story.scene.github.refMoves.length}.csv`;
  await story.scene.owner.pushes(project.name, baseOf(story, project.name), { [file]: "Private\n" });
  project.dataFiles.push(file);
}

/** The commits after the one that added the file are made anew, so their old ids are removed too. */
export async function removeData(story: Story, project: Project): Promise<void> {
  const { github, owner } = story.scene;
  const [repo, base, file] = [github.repo(project.name), baseOf(story, project.name), project.dataFiles.pop()];
  const before = repo.refs.get(`refs/heads/${base}`);
  const [added] = listCommits(repo, ["--first-parent", before, "--", file]);
  const after = await owner.dropsCommit(project.name, base, added.sha);
  project.removals.push({ file, commits: listCommits(repo, [`${after}..${before}`]).map(({ sha }) => sha) });
}

export function renameBase(story: Story, { name }: Project, to: string): Promise<unknown> {
  const from = baseOf(story, name);
  return story.scene.owner.renamesBranch(name, from, from === to ? "main" : to);
}

export function breakOrMendBase(story: Story, { name }: Project): Promise<unknown> {
  const isBroken = findObject(story.scene.github.repo(name), `HEAD:${BROKEN}`);
  return story.scene.owner.pushes(name, baseOf(story, name), { [BROKEN]: isBroken ? null : "\n" });
}

/** A removed commit or file in the history of `sha`, if there is one. */
export function findRemoved(story: Story, repo: string, sha: string, removals: Removal[]): string | undefined {
  if (removals.length === 0) return undefined;
  const log = (...args: string[]) => listCommits(story.scene.github.repo(repo), [sha, ...args]).map((it) => it.sha);
  const history = log();
  return (
    removals.flatMap(({ commits }) => commits).find((commit) => history.includes(commit)) ??
    removals.map(({ file }) => file).find((file) => log("--full-history", "--", file).length > 0)
  );
}
