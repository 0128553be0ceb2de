import type { Choices } from "../model/choices.ts";
import type { Hold } from "../model/hold.ts";
import { kindOf, type Plan } from "../model/task.ts";
import { renderChoices } from "../posts/render-choices.ts";
import { inlineCode } from "../text/escape.ts";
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
        ...task.settings.chosen,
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
    const notes = [describeChoices(task.choices), leftOut.length > 0 && `Kept from the agent: ${leftOut.join("; ")}.`];
    return [line, ...notes.flatMap((note) => (note ? `     ${note}` : []))];
  });
  return [queue.length > 0 ? "Queue:" : "Nothing is queued.", ...queued, ...renderHolds(holds)].join("\n");
}

/** Plain text. Empty if no label has a say. */
export function describeChoices(choices: Choices): string {
  const [chosen, ignored] = [renderChoices(choices), choices.ignored.map((name) => inlineCode(name))];
  const sentences = [
    chosen.length > 0 && `Chosen by label: ${chosen.join(", ")}.`,
    ignored.length > 0 && `Ignored, since nobody with write access applied it: ${ignored.join(", ")}.`,
  ];
  return markdownToText(sentences.filter(Boolean).join(" "));
}

/** One failure can hold every issue of a repo, so holds with the same text are listed together above it. */
export function renderHolds(holds: readonly Hold[]): string[] {
  const lines = [...new Set(holds.map(({ detail }) => detail))].flatMap((detail) => {
    const names = holds.filter((hold) => hold.detail === detail).map((hold) => `  ${renderName(hold)}`);
    return [...names, `     ${names.length > 1 ? `These ${names.length}: ` : ""}${oneLine(markdownToText(detail))}`];
  });
  return holds.length > 0 ? ["Held:", ...lines] : [];
}
