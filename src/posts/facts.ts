// ralph keeps one section of a pull request's body current. What that section has to remember is in its opening marker.

import * as z from "zod";
import { testRunKindSchema } from "../evidence/test-runs.ts";
import { chosenSchema, spentSchema } from "../model/job.ts";
import { blockedSchema } from "../sandbox/step-report.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { renderHidden } from "./post.ts";

export const SECTION = /<!-- ralph:facts (\{.*\}) -->\n([\s\S]*?)<!-- \/ralph:facts -->/;

/** Lines of Markdown that is safe to post. */
const lines = z.array(z.string());

const secondLookShape = z.discriminatedUnion("kind", [
  z.object({
    kind: z.literal("done"),
    sha: z.string(),
    fixed: lines,
    fixSummary: z.string().optional(),
    left: lines,
    whyNotFixed: z.string(),
  }),
  z.object({ kind: z.literal("not-run"), why: z.string() }),
]);
export type SecondLookFacts = z.output<typeof secondLookShape>;

const factsShape = z.object({
  /** The last job that is counted. */
  job: z.string(),
  spent: spentSchema,
  /** Each model that has worked on it, with its effort. */
  models: lines.default([]),
  unchecked: lines,
  denied: lines,
  revisions: lines,
  /** The files that the agent was not allowed to write. */
  unwritten: lines.optional(),
  /** How many lines each of the four lists above has lost to its length limit. */
  cut: z.partialRecord(z.enum(["unchecked", "denied", "revisions", "unwritten"]), z.number()).optional(),
  blocked: blockedSchema.optional(),
  /** What the issue's labels chose. The issue is no longer polled once it has a pull request, so a revision reads it here. */
  chosen: chosenSchema.optional(),
  /** Set once a pull request that it was built on has been merged and undone: a sentence on that. */
  reverted: z.string().optional(),
  /** Links that each open a new issue. */
  followUps: lines.optional(),
  /** The agent's own warnings, the parts of the issue that it has not done, where it says to look, and its pictures. */
  care: lines.default([]),
  remaining: lines.default([]),
  places: lines.default([]),
  pictures: lines.default([]),
  secondLook: secondLookShape.optional(),
  /** Whether ralph opened it as a draft, and it has not passed since. */
  drafted: z.boolean(),
  /** The commit that passed `verify`, if the last one pushed did. */
  verified: z.string().optional(),
  /** Whether it passed only at the second run. */
  flaky: z.boolean().optional(),
  /** How the base's tests fared on that commit, and how its tests fared on the base. */
  oldTests: testRunKindSchema.optional(),
  newTests: testRunKindSchema.optional(),
  /** The base that the branch was last built on. It shows later whether commits were force-pushed off that base. */
  base: z.object({ name: z.string(), sha: z.string() }).optional(),
  /** Fingerprints of the title, and of the description's paragraphs, as ralph wrote them. The first release has none. */
  title: z.string().optional(),
  description: z.array(z.string()).optional(),
  /** Fingerprints of the lines as ralph wrote them, which tell the owner's edits apart. */
  lines: z.array(z.string()),
});
export type Facts = z.output<typeof factsShape>;

export function parseFacts(body: string): Facts | null {
  return parseJsonAs(SECTION.exec(body)?.[1], factsShape);
}

export function renderMarked(facts: Facts, text: string): string {
  return `<!-- ralph:facts ${renderHidden(facts)} -->\n\n${text}\n\n<!-- /ralph:facts -->`;
}

/** What stands above ralph's section, without the tag that ends its folded part. */
export function parseDescription(body: string): string {
  return body
    .slice(0, SECTION.exec(body)?.index)
    .trim()
    .replace(/<\/details>$/, "")
    .trim();
}

/** Whether ralph's last word on a pull request was something other than "verified". */
export function lacksVerification(body: string): boolean {
  const facts = parseFacts(body);
  return facts !== null && facts.verified === undefined;
}

export function parseRemaining(body: string): string[] {
  return parseFacts(body)?.remaining ?? [];
}

/** Whether a pull request does only part of its issue. Its first line still says so if the owner has removed ralph's section. */
export function isPartial(body: string, issue: number): boolean {
  const facts = parseFacts(body);
  return facts ? facts.remaining.length > 0 : new RegExp(`^Part of #${issue}\\b`, "m").test(body);
}
