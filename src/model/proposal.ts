import * as z from "zod";
import { MOST_SPLIT_PARTS, type ProposedIssue } from "../agent/api/report.ts";

/** One issue of a split. Parts are numbered from 1, and `after` names only earlier ones. */
const partSchema = z.object({ number: z.number(), title: z.string(), body: z.string(), after: z.array(z.number()) });
export type Part = z.infer<typeof partSchema>;

/** What a question puts forward for the owner to accept. The text of a plan is the summary of the agent's report. */
export const proposalSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("plan") }),
  z.object({ kind: z.literal("split"), parts: z.array(partSchema) }),
]);

/** The agent's issues in an order in which they can be filed, or a sentence on why they are no split. */
export function planParts(
  issues: readonly ProposedIssue[],
): { kind: "split"; parts: Part[] } | { kind: "unusable"; why: string } {
  if (issues.length < 2 || issues.length > MOST_SPLIT_PARTS)
    return {
      kind: "unusable",
      why: `A split has from 2 to ${MOST_SPLIT_PARTS} parts, and this one had ${issues.length}.`,
    };
  if (issues.some(({ title }) => !title.trim())) return { kind: "unusable", why: "A part had no title." };
  const order: number[] = [];
  while (order.length < issues.length) {
    const next = issues.findIndex(
      ({ after = [] }, index) => !order.includes(index) && after.every((other) => order.includes(other)),
    );
    if (next < 0)
      return { kind: "unusable", why: "Its parts waited for each other, or for a part that was not there." };
    order.push(next);
  }
  const numberOf = (index: number): number => order.indexOf(index) + 1;
  const parts = issues
    .map(({ title, body, after = [] }, index) => ({
      number: numberOf(index),
      title,
      body,
      after: [...new Set(after.map(numberOf))],
    }))
    .sort((a, b) => a.number - b.number);
  return { kind: "split", parts };
}
