import { join } from "node:path";
import { mergeMessage } from "../../model/branch.ts";
import { type Job, latestSessionId, type Role } from "../../model/job.ts";
import { setupError } from "../../workspace/failure.ts";
import { isAncestor } from "../../workspace/history.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { learnHosts, type Prepared, prepareWorkspace, tryCommit } from "../../workspace/trials.ts";
import { beginMerge, createWorkspace, markReady, removeWorkspace } from "../../workspace/workspace.ts";
import { isReadOnly } from "../briefing/roles.ts";
import { inRepoScope, ScopedError } from "../failures/failure-scope.ts";

/** The workspace for the job's latest session. If this throws, none is left behind. */
export function prepareSession(job: Job, role: Role, repo: RepoRuntime): Promise<Prepared> {
  const preparing = isReadOnly(role) ? prepareForReading(job, repo) : prepareForWork(job, repo);
  return preparing.catch(async (error: unknown) => {
    await removeWorkspace(join(repo.workspaces, latestSessionId(job)));
    throw error;
  });
}

/**
 * Call when the branch could not be set up, with why. Throws, as the repo's failure, if the base cannot be either.
 * Otherwise the branch itself broke it, and that is the agent's to mend.
 */
export async function requireSoundBase({ id, branch }: Job, repo: RepoRuntime, error: unknown): Promise<void> {
  const start = branch.below ? branch.target.sha : branch.start;
  if (branch.head === start) throw new ScopedError("repo", error);
  await inRepoScope(async () => {
    const checkout = { name: `${id}-base`, branch: branch.name, start, base: branch.target };
    const trial = await tryCommit(repo, checkout, null);
    if (trial.kind !== "passed") throw setupError(trial.failure);
  });
}

/** A bare checkout, with no `copy` or `setup`. It is never marked ready, so nothing in it is ever saved. */
async function prepareForReading(job: Job, repo: RepoRuntime): Promise<Prepared> {
  const { name: branch, head: start, target: base } = job.branch;
  const dir = join(repo.workspaces, latestSessionId(job));
  return { workspace: await createWorkspace({ ...repo, dir, branch, start, base }), failure: null, leftRunning: [] };
}

async function prepareForWork(job: Job, repo: RepoRuntime): Promise<Prepared> {
  const { name, head, target, conflicts, incoming } = job.branch;
  const { sha } = incoming ?? target;
  const checkout = { name: latestSessionId(job), branch: name, start: head, base: target };
  const prepared = await prepareWorkspace(repo, checkout).catch(async (error: unknown) => {
    await requireSoundBase(job, repo, error);
    throw error;
  });
  if (prepared.failure) await requireSoundBase(job, repo, setupError(prepared.failure));
  if (conflicts.length > 0 && !(await isAncestor(repo.mirror, sha, head))) {
    // The base may bring a submodule or a dependency from a new host.
    if (repo.policy.network) await learnHosts(repo, checkout);
    await beginMerge(prepared.workspace, { sha, message: mergeMessage(job.branch) });
  }
  await markReady(prepared.workspace);
  repo.signal.throwIfAborted();
  return prepared;
}
