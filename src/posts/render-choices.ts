import type { Choices } from "../model/choices.ts";
import { inlineCode } from "../text/escape.ts";

/** Such as ["`urgent`", "`opus`", "high effort"]. Empty if labels chose nothing. */
export function renderChoices({ first, plan, model, effort }: Omit<Choices, "ignored">): string[] {
  const chosen = [
    first && inlineCode(first, 50),
    plan && "a plan first",
    model && inlineCode(model, 50),
    effort && `${effort} effort`,
  ];
  return chosen.filter((it) => it !== undefined);
}
