import { count, oneLine, truncate } from "../../text/plain-text.ts";
import { planOrder } from "./plan-order.ts";
import type { Warning } from "./plan-warnings.ts";
import { isOpen, type Prd, storyName } from "./prd.ts";

export function renderCheck(file: string, prd: Prd, warnings: readonly Warning[]): string {
  const { queue, stuck } = planOrder(prd.stories);
  const open = [...queue, ...stuck];
  const branch = prd.branchName ? `, on branch ${prd.branchName}` : "";
  return [
    oneLine(`${file}: ${count(prd.stories.length, "story", "stories")}, ${open.length} open${branch}`),
    ...open.map((story, index) => `  ${index + 1}. ${truncate(oneLine(storyName(story)), 100)}`),
    ...warnings.map(({ message }) => `warning: ${message}`),
  ].join("\n");
}

export function renderCheckJson(prd: Prd, warnings: readonly Warning[]): object {
  const [next] = planOrder(prd.stories).queue;
  return {
    branchName: prd.branchName,
    open: prd.stories.filter(isOpen).length,
    next: next ? (next.id ?? next.title) : null,
    stories: prd.stories.map(({ id, title, state, criteria, dependsOn }) => ({
      id,
      title,
      state,
      criteria,
      dependsOn,
    })),
    warnings,
  };
}
