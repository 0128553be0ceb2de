import type { ProcessContext } from "../config/context.ts";
import { formatReference, type Reference, sameName } from "../config/repo-name.ts";
import type { GitHub } from "../github/client.ts";
import { GitHubError, hasStatus } from "../github/errors.ts";
import { readIssuesOrPulls } from "../github/references.ts";
import { readSubject } from "../github/subject.ts";
import { refusedToken } from "../github/token.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { planPolicy } from "../plan/plan-window.ts";
import { applyGates, buildPlan, rememberedGate } from "../run/build-plan.ts";
import { withSnapshot } from "../run/preview.ts";
import { UserError } from "../system/user-error.ts";
import { type Answer, planAnswer, planIgnored, planUnlisted } from "./plan-answer.ts";
import { listRunning } from "./read-state.ts";

/** Plans afresh from GitHub, and writes nothing there. The gate is taken as the store remembers it. */
export async function explain(about: Reference, context: ProcessContext): Promise<Answer> {
  try {
    return await withSnapshot(context, (run, snapshot) => answer(about, run, snapshot));
  } catch (error) {
    if (hasStatus(error, 401)) throw refusedToken({ source: "the config or the environment" });
    throw error instanceof GitHubError ? unreachable(error.message) : error;
  }
}

async function answer(about: Reference, run: RunContext, snapshot: Snapshot): Promise<Answer> {
  const repo = snapshot.repos.find(
    ({ name, config }) => sameName(name, about.repo) || sameName(config.name, about.repo),
  );
  if (!repo) return explainMissingRepo(about, snapshot);
  const running = listRunning(run.store, run.paths);
  const plan = await buildPlan(run, snapshot, planPolicy(run.config.schedule, snapshot.now, null));
  const gated = applyGates(plan, (task) => rememberedGate(run, task));
  return planAnswer(about.number, repo, gated, running) ?? explainIgnored(about.number, repo, githubOf(run, repo));
}

function explainMissingRepo(about: Reference, { troubles }: Snapshot): Answer {
  const trouble = troubles.find(({ repo }) => sameName(repo, about.repo));
  if (trouble?.reason === "repo-unreadable") throw unreachable(`${trouble.repo}: ${trouble.detail}`);
  return planUnlisted(about, trouble);
}

/** For what is no candidate, and so is in no plan. */
async function explainIgnored(number: number, repo: RepoSnapshot, github: GitHub): Promise<Answer> {
  const about = { repo: repo.name, number };
  const [item] = await readIssuesOrPulls(github, [about]);
  if (!item) {
    throw new UserError(`${formatReference(about)} does not exist.`, {
      hint: "Check the number. It may also have been deleted or transferred.",
      exitCode: 1,
    });
  }
  const { issue } = await readSubject(github, about.repo, number, null);
  return planIgnored(item, issue, repo);
}

function unreachable(message: string): UserError {
  return new UserError(message, { hint: "Try again later. For the last known state, run: ralph status", exitCode: 1 });
}
