// These are all stored: git's answers as a cache, and the last review for a run that covers only some of the repos.
import * as z from "zod";
import { changeSchema } from "../../evidence/flag.ts";
import { testRunKindSchema } from "../../evidence/test-runs.ts";
import { collisionSchema } from "../../model/merge-target.ts";

/** A pull request at one commit. */
const pullHeadSchema = z.object({ number: z.number(), head: z.string() });
export type PullHead = z.infer<typeof pullHeadSchema>;

/** A pull request, and the files in which it conflicts. */
export const conflictsSchema = z.array(collisionSchema.omit({ numbers: true }).extend({ number: z.number() }));
export type Conflicts = z.infer<typeof conflictsSchema>;

/** What git says about the pull requests into one base. It holds for as long as no commit changes. */
export const surveySchema = z.object({
  base: z.string(),
  changes: z.array(changeSchema),
  collisions: z.object({ withBase: conflictsSchema, pairs: z.array(collisionSchema) }),
});
export type Survey = z.infer<typeof surveySchema>;
export type Collisions = Survey["collisions"];

/** A failure of `verify` on merged pull requests, and what it was traced to. */
const breakageSchema = z.object({
  /** Null if the time ran out first; `suspects` then holds those that it could be. */
  culprit: pullHeadSchema.nullable(),
  suspects: z.array(z.number()),
  /** The one that it fails with, "base" if it needs no other, or null if that is not known. */
  partner: z.union([pullHeadSchema, z.literal("base")]).nullable(),
  output: z.string(),
});
export type Breakage = z.infer<typeof breakageSchema>;

/** The last run of `verify` on a combination. It may be older than the survey. */
export const verdictSchema = z.object({
  base: z.string(),
  /** When the oldest of its pull requests was opened. */
  since: z.number().optional(),
  together: z.discriminatedUnion("kind", [
    // `passed` is the set that did pass, without the culprits; empty if no run showed that.
    z.object({ kind: z.literal("checked"), passed: z.array(pullHeadSchema), breakages: z.array(breakageSchema) }),
    z.object({ kind: z.literal("base-fails"), output: z.string() }),
  ]),
});
export type Verdict = z.infer<typeof verdictSchema>;
export type Together = Verdict["together"];

/** An open pull request of ralph's, as GitHub shows it. */
const openPullSchema = pullHeadSchema.extend({
  title: z.string(),
  url: z.string(),
  /** Whether ralph's `verify` passed on this very head. */
  verified: z.boolean(),
  checks: z.enum(["green", "red", "pending", "none", "unreadable", "not-run"]),
  /** Set if `checks` is pending although none is running. */
  whyPending: z.string().optional(),
  /** What else speaks against merging it at a glance, and what speaks for that. Markdown that is safe to post. */
  doubts: z.array(z.string()).optional(),
  evidence: z.array(z.string()).optional(),
  /** How the base's tests fared on this very head. */
  oldTests: testRunKindSchema.optional(),
  /** The open pull requests that it builds on. */
  below: z.array(z.number()).optional(),
  /** A pull request below it has changed or was merged, and ralph has not updated this one yet. */
  isBehind: z.boolean().optional(),
  /** GitHub's word, which can differ from git's. */
  conflicts: z.boolean().optional(),
  /** Why it should not be merged yet, if there is a reason that git cannot see. Markdown that is safe to post. */
  blocker: z.string().nullable(),
});
export type OpenPull = z.infer<typeof openPullSchema>;

const itemSchema = openPullSchema.extend({
  group: z.enum(["quick", "care", "wait"]),
  change: changeSchema,
  /** Why it is not a quick merge, apart from its flags. Markdown that is safe to post. */
  reasons: z.array(z.string()),
  collidesWith: conflictsSchema,
  /** Set for a member of a chain: all the members, in order. */
  chain: z.array(z.number()).optional(),
});
export type ReviewItem = z.infer<typeof itemSchema>;

/** What decides on which log something may be shown. */
const inRepo = z.object({ repo: z.string(), isPrivate: z.boolean() });

/** The plan for one base of one repo. `items` that do not wait are in the order in which they merge cleanly. */
const repoReviewSchema = inRepo.extend({
  url: z.string(),
  /** The base's name, given only when the repo's pull requests go into more than one. */
  into: z.string().nullable(),
  items: z.array(itemSchema),
  hotFiles: z.array(z.object({ path: z.string(), numbers: z.array(z.number()) })),
  /** What is known of merging the whole order. `failures` is `verify`'s output, by what caused it. */
  together: z.object({
    kind: z.enum(["passed", "base-fails", "unknown"]),
    failures: z.array(z.object({ numbers: z.array(z.number()), output: z.string() })),
    /** Why `verify` could not be run on it, as plain text. */
    error: z.string().optional(),
  }),
});
export type RepoReview = z.infer<typeof repoReviewSchema>;

/** `url` is the comment to answer, and `text` and `recommendation` are plain. */
export const questionSchema = inRepo.extend({
  number: z.number(),
  title: z.string(),
  url: z.string(),
  text: z.string(),
  recommendation: z.string().optional(),
});
export type Question = z.infer<typeof questionSchema>;

export const reviewSchema = z.object({
  questions: z.array(questionSchema),
  repos: z.array(repoReviewSchema),
  /** Repos whose plan could not be made, with the reason as plain text. */
  failures: z.array(inRepo.extend({ error: z.string() })),
});
export type Review = z.infer<typeof reviewSchema>;
