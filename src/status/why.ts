import { formatReference, type Reference, sameName } from "../config/repo-name.ts";
import { GitHubError, hasStatus } from "../github/errors.ts";
import { readTargets } from "../github/references.ts";
import { readSubject } from "../github/subject.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import { type Plan, purposeOf } from "../model/task.ts";
import { refusedToken } from "../observe/list-repos.ts";
import { observe, type Sources } from "../observe/observe.ts";
import { planPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import type { Surroundings } from "../run/build-plan.ts";
import { gateQuestion } from "../run/build-plan.ts";
import { applyPause, readPauseHold } from "../run/pause.ts";
import { previewHolds } from "../run/preview.ts";
import { gateHold } from "../run/work-queue.ts";
import { UserError } from "../system/user-error.ts";
import { peekGate } from "../usage/gate.ts";
import { type Answer, planAnswer, planBystander, planUnlisted } from "./plan-answer.ts";
import { listRunning } from "./read-state.ts";

/** Plans afresh from GitHub, and writes nothing there. The gate is taken as the store remembers it. */
export async function explain(about: Reference, sources: Sources, options: Surroundings): Promise<Answer> {
  try {
    const snapshot = await observe(sources);
    const place = snapshot.repos.find(({ repo, config }) => [repo, config].some((it) => sameName(it.name, about.repo)));
    if (!place) return explainMissingRepo(about, snapshot);
    const running = listRunning(sources.store, options.paths);
    const answer = planAnswer(about.number, place, await planNow(snapshot, sources, options), running);
    return answer ?? (await explainBystander(about.number, place, sources));
  } catch (error) {
    if (hasStatus(error, 401)) throw refusedToken(sources.connections(about.repo));
    throw error instanceof GitHubError ? unreachable(error.message) : error;
  }
}

async function planNow(snapshot: Snapshot, sources: Sources, options: Surroundings): Promise<Plan> {
  const planned = planWork(snapshot, planPolicy(sources.config.schedule, snapshot.now, null));
  const { queue, holds } = applyPause(await previewHolds(planned, snapshot, sources, options), readPauseHold(sources));
  const plan: Plan = { queue: [], holds: [...holds] };
  for (const task of queue) {
    const purpose = purposeOf(task);
    const gate = purpose && peekGate(gateQuestion(sources, task.place.config.agent, purpose));
    if (gate?.kind === "closed") plan.holds.push(gateHold(task, gate));
    else plan.queue.push(task);
  }
  return plan;
}

function explainMissingRepo(about: Reference, { troubles }: Snapshot): Answer {
  const trouble = troubles.find(({ repo }) => sameName(repo, about.repo));
  if (trouble?.reason === "repo-unreadable") throw unreachable(`${trouble.repo}: ${trouble.detail}`);
  return planUnlisted(about, trouble);
}

/** For what is no candidate, and so is in no plan. */
async function explainBystander(number: number, place: RepoSnapshot, { connections }: Sources): Promise<Answer> {
  const { github } = connections(place.config.name);
  const about = { repo: place.repo.name, number };
  const [target] = await readTargets(github, [about]);
  if (!target) {
    throw new UserError(`${formatReference(about)} does not exist.`, {
      hint: "Check the number. It may also have been deleted or transferred.",
      exitCode: 1,
    });
  }
  const { issue } = await readSubject(github, about.repo, number, null);
  return planBystander(target, issue, place);
}

function unreachable(message: string): UserError {
  return new UserError(message, { hint: "Try again later. For the last known state, run: ralph status", exitCode: 1 });
}
