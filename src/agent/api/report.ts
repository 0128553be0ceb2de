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

export const MOST_SPLIT_PARTS = 10;
export const LONGEST_PART = 4000;
export const LONGEST_LESSON = 200;

// Claude Code enforces the limits given with `meta`, and makes the agent try again. Zod ignores them, so ralph can still
// read an oversized report and say what was wrong.

const followUpSchema = z.object({
  title: z.string(),
  body: z.string().describe("What is wrong, and where, in Markdown."),
});
export type FollowUp = z.output<typeof followUpSchema>;

const proposedIssueSchema = z.object({
  title: z.string().meta({ maxLength: 200 }),
  body: z.string().meta({
    maxLength: LONGEST_PART,
    description: "What to do, and when it is done, in Markdown. It must stand alone.",
  }),
  after: z
    .array(z.number())
    .optional()
    .describe("The parts that must be merged first, by their index in this list, from 0."),
});
export type ProposedIssue = z.output<typeof proposedIssueSchema>;

const OUTCOMES =
  "done: the work is finished and committed. question: the owner must choose before you can go on. " +
  "no_change: nothing needed changing. blocked: something that you cannot mend stands in the way.";

/** Every field that any role can report. */
export const reportSchema = z.object({
  outcome: z
    .enum(["done", "question", "no_change", "blocked", "split"])
    .describe(`${OUTCOMES} split: the issue is too big for one pull request.`),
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
  follow_ups: z.array(followUpSchema).optional().describe("At most three other problems that you noticed and left."),
  issues: z
    .array(proposedIssueSchema)
    .meta({ maxItems: MOST_SPLIT_PARTS })
    .optional()
    .describe("With split: the parts. Each is one pull request that works by itself."),
  lessons: z
    .array(
      z.object({
        id: z.string().describe("The id of the feedback that states the rule."),
        text: z.string().meta({ maxLength: LONGEST_LESSON, description: "The rule, as one short line." }),
      }),
    )
    .optional()
    .describe("Lasting rules that a person's feedback states."),
  description: text("Only if the pull request's description has to change: the whole new one, in Markdown."),
  findings: z.array(findingSchema).optional(),
});

/** What the agent says at the end. */
export type Report = z.output<typeof reportSchema>;

/** For an issue that may be split. */
export const implementReportSchema = reportSchema.omit({ description: true, findings: true, lessons: true });

const unsplit = reportSchema
  .omit({ findings: true, issues: true })
  .extend({ outcome: reportSchema.shape.outcome.exclude(["split"]).describe(OUTCOMES) });

export const workReportSchema = unsplit.omit({ description: true, lessons: true });

export const reviseReportSchema = unsplit.omit({ description: true });

export const fixReportSchema = unsplit.omit({ replies: true, flaky: true, lessons: true });

export const planReportSchema = reportSchema
  .pick({ question: true, recommendation: true, issues: true, notes: true })
  .extend({
    outcome: reportSchema.shape.outcome.describe("As your instructions say."),
    summary: z.string().describe("For the owner, in Markdown: the plan, why it should be split, or what stopped you."),
  });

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
