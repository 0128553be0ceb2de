import * as z from "zod";

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

export const reportSchema = z.object({
  outcome: z
    .enum(["done", "question", "no_change", "blocked"])
    .describe(
      "done: the work is finished and committed. question: the owner must choose before you can go on. " +
        "no_change: nothing needed changing. blocked: something that you cannot mend stands in the way.",
    ),
  summary: z.string().describe("For the owner, in Markdown: what you did and why, or what stopped you. Keep it short."),
  title: text(
    "With done: a one-line title for the pull request. If one is open already, give a title only to replace its " +
      "title and description, and then write `summary` as the whole new description.",
  ),
  question: text("With question: the one thing that the owner must decide."),
  recommendation: text('With question: the answer you recommend, worded so that "yes" accepts it.'),
  replies: z
    .array(
      z.object({
        id: z.string().describe("The id of the comment, exactly as you were given it."),
        text: z.string().describe("Your answer, in Markdown."),
      }),
    )
    .optional()
    .describe("When you were given feedback: one reply to each comment."),
  flaky: z
    .boolean()
    .optional()
    .describe(
      "With no_change, when you were given failed checks: true if they fail by chance, and should only be run again.",
    ),
  notes: text("For whoever continues this work: what you learned, what you tried and what is left."),
  unchecked: z.array(z.string()).optional().describe("What you could not check, one short line each."),
});

/** What the agent says at the end. */
export type Report = z.output<typeof reportSchema>;

/** Null if there is no valid report. Blank optional fields count as absent. */
export function parseReport(structured: unknown, schema: z.ZodType<Report> = reportSchema): Report | null {
  if (typeof structured !== "object" || structured === null) return null;
  const given = Object.entries(structured).filter(
    ([key, value]) => key === "summary" || (value !== null && (typeof value !== "string" || value.trim() !== "")),
  );
  return schema.safeParse(Object.fromEntries(given)).data ?? null;
}
