import { count, dollars, terminalText } from "../../text/plain-text.ts";
import type { Iteration, Outcome } from "../core/events.ts";
import { renderDuration } from "./render-figures.ts";

export const EXIT_CODES: Readonly<Record<Outcome["kind"], number>> = {
  completed: 0,
  failed: 1,
  limit: 3,
  stalled: 3,
  budget: 3,
  usage: 3,
  blocked: 4,
  decide: 5,
  interrupted: 130,
};

export function renderOutcome(outcome: Outcome): string {
  switch (outcome.kind) {
    case "completed":
      return "Completed.";
    case "blocked":
      return `Blocked: ${outcome.reason}`;
    case "decide":
      return `A decision is needed: ${outcome.question}`;
    case "limit":
      return "Stopped at the iteration limit. To go on, start the loop again, or raise --max.";
    case "stalled":
      return "Stalled: three iterations in a row made no progress. See what the agent said, and sharpen the prompt.";
    case "budget":
      return "Stopped: the budget is spent. To go on, start the loop again, or raise --budget-usd.";
    case "usage":
      return `Stopped: ${outcome.message}`;
    case "failed":
      return `Failed: ${outcome.message}`;
    case "interrupted":
      return "Stopped. Unfinished work is left uncommitted: commit or stash it before the next loop.";
  }
}

/** What stays on the screen when a loop has ended. */
export function renderSummary(
  outcome: Outcome,
  history: { id: string; projectRoot: string; iterations: Iteration[]; totalDuration: number; costUsd: number },
  branch: string | null,
): string {
  const { id, projectRoot, iterations, totalDuration, costUsd } = history;
  const totals = `${count(iterations.length, "iteration")}, ${renderDuration(totalDuration)}, ${dollars(costUsd)}`;
  const place = branch ? [`The work is in the worktree ${projectRoot}, on the branch ${branch}.`] : [];
  const refusal = iterations.at(-1)?.commitError;
  const uncommitted = refusal ? [`The last changes are not committed: ${refusal}`] : [];
  return terminalText(
    [renderOutcome(outcome), ...uncommitted, ...place, `${totals}. Details: ralph history ${id}`].join("\n"),
  );
}
