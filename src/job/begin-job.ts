import { randomBytes } from "node:crypto";
import { planBranch } from "../model/branch-names.ts";
import type { Job } from "../model/job.ts";
import { issueOf, purposeOf, type Task } from "../model/task.ts";
import { admitTitle, approvalOf } from "../model/trust.ts";
import type { Sources } from "../observe/observe.ts";
import { renderTaskLeftOut } from "../plan/render-left-out.ts";
import { listJobsOfIssue, saveHandled } from "../store/jobs.ts";
import { paragraphs } from "../text/escape.ts";
import { fetchMirror } from "../workspace/mirror.ts";
import type { Workshop } from "../workspace/repo-runtime.ts";
import { readLinks, readTemplate } from "./briefing/briefing.ts";
import { renderIssue } from "./briefing/render-briefing.ts";
import { renderFeedback } from "./briefing/render-feedback.ts";
import { renderHandover } from "./briefing/render-prompt.ts";
import { listScreenshots } from "./briefing/screenshots.ts";
import { beginMerging, takeOver, withBase } from "./merge-base.ts";
import { planPushRetry } from "./plan-succession.ts";

export type NewTask = Extract<Task, { kind: "implement" | "revise" }>;

/** Fetches, finds where the work left off, and gathers what the agent will be told. Null if there is nothing to do. */
export async function beginJob(task: NewTask, workshop: Workshop, sources: Sources): Promise<Job | null> {
  const { place } = task;
  const number = issueOf(task);
  const history = listJobsOfIssue<Job>(sources.store, place.repo.id, number);
  const job = await locate(task, history, workshop, sources.now());
  const last = history.at(-1)?.branch === job.branch ? history.at(-1) : undefined;
  const retry = last && planPushRetry(last, job, task);
  if (retry) return retry;

  const heir = last ? await takeOver(job, last, workshop) : job;
  const issue = place.issues.find((it) => it.number === number);
  const links = await readLinks(sources, place, issue);
  const briefed: Job = {
    ...heir,
    screenshots: listScreenshots(issue, job.feedback, place),
    leftOut: [...renderTaskLeftOut(task), ...links.leftOut],
    briefing: paragraphs(
      renderIssue(issue, place),
      links.text,
      task.kind === "implement" &&
        task.accepts &&
        "The owner released the issue with 👍 or its label, and no words: go with your recommendation.",
      renderHandover(last, heir.head !== job.base.sha, heir.head !== job.head),
      task.kind === "revise"
        ? renderFeedback(task.pull, task.feedback, place)
        : job.pull
          ? null
          : await readTemplate(workshop.mirror, job.base.sha),
    ),
  };
  // Work that is resumed needs what has landed since, such as an issue that it was told to wait for.
  if (task.kind === "implement") return job.pull || heir.head === job.base.sha ? briefed : withBase(briefed, workshop);
  if (!task.feedback.conflict) return briefed;
  const merging = await beginMerging(briefed, task.pull, task.feedback, workshop);
  if (merging.kind === "started") return merging.job;
  saveHandled(sources.store, job.repoId, task.pull.number, [merging.round]);
  return null;
}

/** The job on its branch, at the tip that GitHub has for it, or else at the base. */
async function locate(task: NewTask, history: Job[], { mirror, config }: Workshop, now: number): Promise<Job> {
  const { place } = task;
  const number = issueOf(task);
  const issue = place.issues.find((it) => it.number === number);
  const pull = place.pulls.find((it) => it.issue === number);
  const { base, baseSha, branches } = await fetchMirror(mirror, { base: pull?.base ?? config.base });
  const finished = [
    ...(issue?.pulls ?? []).filter((it) => it.state !== "OPEN" && !it.isCrossRepository),
    ...history.filter((job) => job.pull),
  ].map(({ branch }) => branch);
  const title = admitTitle(task.title);
  const branch =
    pull?.branch ??
    planBranch({
      issue: number,
      title,
      last: history.at(-1)?.branch ?? null,
      onRemote: [...branches.keys()],
      finished,
    });
  const tip = branches.get(branch) ?? null;
  if (pull && !tip) throw new Error(`The branch ${branch} is not on the remote.`);
  const approval = issue && approvalOf(issue, place.labels.ready, place.trust);
  return {
    id: `${number}-${now.toString(36)}${randomBytes(2).toString("hex")}`,
    kind: task.kind,
    ...{ repoId: place.repo.id, repo: place.repo.name, issue: number, title, url: task.url },
    pull: pull ? { number: pull.number, url: pull.url } : null,
    trigger: task.kind === "implement" ? task.trigger : task.feedback.settles.join(" "),
    approval: approval?.kind === "approved" ? approval.event.id : null,
    purpose: purposeOf(task) ?? "new",
    ...{ startedAt: now, endedAt: null, stage: { kind: "attempt", repairOf: null }, setback: null },
    ...{ branch, base: { name: base, sha: baseSha }, startTip: tip, builtOn: tip, head: tip ?? baseSha, shelved: null },
    ...{ briefing: "", leftOut: [], feedback: task.kind === "revise" ? task.feedback : null, conflicts: [] },
    ...{ attempts: 0, report: null, repair: null, verification: null, denials: [], salvaged: [], leftFiles: [] },
    ...{ resumesFailure: false, seenComments: issue?.isOpen ? issue.comments.map(({ id }) => id) : null },
    ...{ spent: { ms: 0, usd: 0 }, spentBefore: { ms: 0, usd: 0 }, accounted: false },
  };
}
