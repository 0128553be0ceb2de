import type { Hold } from "../model/hold.ts";
import { kindOf, type Plan } from "../model/task.ts";
import { markdownToText } from "../text/parse.ts";
import { oneLine, renderName } from "../text/plain-text.ts";
import { renderTaskLeftOut } from "./render-left-out.ts";

export function renderPlanJson({ queue, holds }: Plan): { queue: object[]; holds: object[] } {
  return {
    queue: queue.map((task) => {
      const leftOut = renderTaskLeftOut(task);
      return {
        repo: task.repo.name,
        number: task.number,
        kind: kindOf(task),
        ...(leftOut.length > 0 && { left_out: leftOut }),
      };
    }),
    holds: holds.map(({ repo, number, reason, detail }) => ({ repo, number, reason, detail })),
  };
}

/** For a terminal. */
export function renderPlan({ queue, holds }: Plan): string {
  const queued = queue.flatMap((task, index) => {
    const leftOut = renderTaskLeftOut(task);
    const line = `  ${index + 1}. ${kindOf(task)} ${renderName({ ...task, repo: task.repo.name })}${task.kind === "resume" ? " (resumed)" : ""}`;
    return leftOut.length > 0 ? [line, `     Kept from the agent: ${leftOut.join("; ")}.`] : [line];
  });
  return [queue.length > 0 ? "Queue:" : "Nothing is queued.", ...queued, ...renderHolds(holds)].join("\n");
}

export function renderHolds(holds: readonly Hold[]): string[] {
  return holds.length > 0
    ? ["Held:", ...holds.flatMap((hold) => [`  ${renderName(hold)}`, `     ${oneLine(markdownToText(hold.detail))}`])]
    : [];
}
