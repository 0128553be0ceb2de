import { failureEvent } from "../../model/event.ts";
import type { Job } from "../../model/job.ts";
import type { RunContext } from "../../observe/context.ts";
import { saveEvent } from "../../store/events.ts";
import { readDiskSpace } from "../../system/disk.ts";
import { describeError } from "../../system/user-error.ts";
import { discardOutput } from "../../workspace/discard-output.ts";
import type { Workspace } from "../../workspace/record.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";

const TEXT =
  "The disk became full during this job, so ralph deleted the job's build output. If it happens again, free some space.";

/** For just after a session. On a full disk its result could not be saved, and it would be paid for again. */
export async function freeFullDisk(
  job: Job,
  { dir }: Workspace,
  { paths, env, log, store, now }: RunContext,
  repo: RepoRuntime,
): Promise<void> {
  if (readDiskSpace(paths.state).level !== "full") return;
  try {
    await discardOutput(dir, repo.mirror.dir, env);
    if (readDiskSpace(paths.state).level === "full") return;
    const event = failureEvent(repo, { number: job.spec.issue, title: job.spec.title }, TEXT);
    saveEvent(store, { key: `${job.id}/full-disk`, at: now(), event });
  } catch (error) {
    log.warn(`No space could be freed in ${dir}: ${describeError(error)}`);
  }
}
