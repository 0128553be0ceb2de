import { join } from "node:path";
import { upstreamOf } from "../../model/branch.ts";
import { type Job, withBranch } from "../../model/job.ts";
import { stopped, type WorkOutcome } from "../../model/outcome.ts";
import { setupError } from "../../workspace/failure.ts";
import type { Workspace } from "../../workspace/record.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { prepareWorkspace } from "../../workspace/trials.ts";
import { vetSalvage } from "../../workspace/vet-salvage.ts";
import { removeWorkspace } from "../../workspace/workspace.ts";
import { ScopedError } from "../failures/failure-scope.ts";
import { withKeptHead } from "./keep-head.ts";

/**
 * ralph commits the agent's leftovers with the hooks off. Before they reach a pull request, this runs the repo's hooks
 * on them, and takes out the files that a hook refuses.
 */
export async function passHooks(
  job: Job,
  outcome: WorkOutcome,
  repo: RepoRuntime,
): Promise<{ job: Job; outcome: WorkOutcome }> {
  const { spec, branch } = job;
  const reachesPull = outcome.kind === "finished" || (outcome.kind === "asked" && spec.kind === "revise");
  // Only `setup` installs hooks.
  if (!reachesPull || !repo.config.setup) return { job, outcome };
  const name = `${job.id}-hooks`;
  const vetted = await vetSalvage(repo.mirror, {
    head: branch.head,
    base: upstreamOf(branch),
    salvaged: branch.salvaged,
    includesPushed: spec.kind === "implement",
    prepare: (start) => prepare(job, name, start, repo),
    identity: repo.identity,
    secrets: repo.secrets,
    timeoutMs: repo.config.command_timeout,
    logFile: join(repo.logs, `${name}.log`),
  }).finally(() => removeWorkspace(join(repo.workspaces, name)));

  const isRefused = (path: string): boolean => vetted.refused.some((it) => it.path === path);
  const leftFiles = [...vetted.refused, ...branch.leftFiles.filter(({ path }) => !isRefused(path))];
  if (vetted.kind === "merge-refused") return { job: withBranch(job, { leftFiles }), outcome: stopped("conflict") };
  const { head } = vetted;
  const salvaged = branch.salvaged.filter((path) => !isRefused(path));
  // The agent's replies would speak of changes that the pull request does not get.
  const isAllRefused = outcome.kind === "finished" && vetted.refused.length > 0 && head === branch.startTip;
  return {
    job: withBranch(await withKeptHead(job, head, repo.mirror), { salvaged, leftFiles }),
    outcome: isAllRefused ? stopped("no-commits") : outcome,
  };
}

/** If the branch has broken `setup`, the hooks are those that it installs on the base. */
async function prepare({ branch }: Job, name: string, start: string, repo: RepoRuntime): Promise<Workspace> {
  const checkout = { name, branch: branch.name, base: branch.target };
  const own = await prepareWorkspace(repo, { ...checkout, start });
  if (!own.failure) return own.workspace;
  const { workspace, failure } = await prepareWorkspace(repo, { ...checkout, start: branch.target.sha });
  if (!failure) return workspace;
  throw new ScopedError("repo", setupError(failure));
}
