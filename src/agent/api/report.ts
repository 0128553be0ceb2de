import * as z from "zod";

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

const placeSchema = z.object({
  path: z.string().describe("A file, as a path from the top of the repository."),
  line: z.number().optional().describe("A line of that file, as it is after the change."),
});
export type Place = z.output<typeof placeSchema>;

export const findingSchema = placeSchema.extend({
  problem: z
    .string()
    .describe("The input that goes wrong, the part of the issue that is missing, or the untrue claim."),
  fix: z.boolean().describe("True if it can be mended without a decision by the owner."),
});
export type Finding = z.output<typeof findingSchema>;

/** Every field that any role can report. */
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
  remaining: z
    .array(z.string())
    .optional()
    .describe("The parts of the issue that are not done, one short line each. The issue then stays open."),
  care: text("Only if this must not be merged at a glance: why."),
  look_at: z
    .array(placeSchema.extend({ why: z.string().describe("What to check there, in a few words.") }))
    .optional()
    .describe("At most three places where the owner should look first."),
  labels: z.array(z.string()).optional().describe("Labels for the pull request, from those that you were offered."),
  pictures: z
    .array(z.object({ file: z.string().describe("Its name in the folder for pictures."), caption: z.string() }))
    .optional()
    .describe("Screenshots to show in the pull request."),
  description: text("Only if the pull request's description has to change: the whole new one, in Markdown."),
  findings: z.array(findingSchema).optional(),
});

/** What the agent says at the end. */
export type Report = z.output<typeof reportSchema>;

export const workReportSchema = reportSchema.omit({ description: true, findings: true });

export const fixReportSchema = reportSchema.omit({ findings: true, replies: true, flaky: true });

export const secondLookReportSchema: z.ZodType<Report> = z
  .object({ findings: z.array(findingSchema).describe("The gravest first. An empty list is a good answer.") })
  .transform(({ findings }) => ({ outcome: "done" as const, summary: "", findings }));

/** Null if there is no valid report. Blank optional fields count as absent. */
export function parseReport(structured: unknown, schema: z.ZodType<Report> = workReportSchema): Report | null {
  if (typeof structured !== "object" || structured === null) return null;
  const given = Object.entries(structured).filter(
    ([key, value]) => key === "summary" || (value !== null && (typeof value !== "string" || value.trim() !== "")),
  );
  return schema.safeParse(Object.fromEntries(given)).data ?? null;
}
