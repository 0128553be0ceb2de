import * as z from "zod";
import { changeSchema } from "../evidence/flag.ts";
import { testRunSchema } from "../evidence/test-runs.ts";
import { lowerSchema, type Stack, stackSchema } from "./stack.ts";

const verificationSchema = z.object({
  kind: z.enum(["passed", "failed", "base-fails"]),
  command: z.string(),
  sha: z.string(),
  /** How it failed, such as "exit code 1"; empty if it never did. */
  how: z.string(),
  output: z.string(),
  /** It failed at first, and passed when it was run again. */
  isFlaky: z.boolean().optional(),
  /** It fails on the base too, and the sandbox has stopped something that it may need. `how` says what. */
  mayBeSandbox: z.boolean().optional(),
  /** What it fails on too is the foundation of a stack, and not the base alone. */
  isStacked: z.boolean().optional(),
  /** The base's tests on this commit's source, and this commit's tests on the base's. Each is run only if it can tell something. */
  oldTests: testRunSchema.optional(),
  newTests: testRunSchema.optional(),
});
export type Verification = z.infer<typeof verificationSchema>;

/** A change that ralph did not commit for the agent. The path of a folder ends in a slash. */
const leftFileSchema = z.object({ path: z.string(), reason: z.string() });
export type LeftFile = z.infer<typeof leftFileSchema>;

/** What became of the pull requests below a branch. Each is a list of their numbers. */
const stackNewsSchema = z.object({
  revised: z.array(z.number()),
  merged: z.array(z.number()),
  reverted: z.array(z.number()),
});

/** A commit to merge into a branch, and the stack that the branch is on once it holds that commit. */
const incomingSchema = z.object({ sha: z.string(), stack: stackSchema.nullable(), news: stackNewsSchema });
export type Incoming = z.infer<typeof incomingSchema>;

/** A job's branch: where it comes from, where it goes, and what is known of the work on it. */
export const branchSchema = z.object({
  name: z.string(),
  pull: z.object({ number: z.number(), url: z.string() }).nullable(),
  /** The branch that the pull request goes into, and its tip when the job began. */
  target: z.object({ name: z.string(), sha: z.string() }),
  /** The commit that the branch starts from if it is new. */
  start: z.string(),
  /** The commit that the change is measured against, for its size, its flags and a failed `verify`. */
  diffBase: z.string(),
  /** Set if it builds on unmerged pull requests. `diffBase` is then their foundation, and otherwise the target's tip. */
  below: z.array(lowerSchema).optional(),
  /** Set while the agent has a merge to finish. */
  incoming: incomingSchema.optional(),
  /** What this job's merge has brought, and the files in which it kept both sides by rule. */
  stackNews: stackNewsSchema.optional(),
  mergedByRule: z.array(z.string()).optional(),
  /** The tip of the branch on GitHub when the job began. */
  startTip: z.string().nullable(),
  /** The tip of the branch on GitHub that `head` is built on. */
  builtOn: z.string().nullable(),
  /** The work so far, in the mirror. */
  head: z.string(),
  /** Unpushed work of an earlier job, which this one leaves for a later one. */
  shelved: z.object({ head: z.string(), builtOn: z.string().nullable() }).nullable(),
  /** Whether the unpushed work that it starts from is that of a job which failed or asked, and not of an interrupted one. */
  resumesFailure: z.boolean(),
  /** The files in conflict, when the agent has to finish merging the target. */
  conflicts: z.array(z.string()),
  /** What the agent left uncommitted: the files that ralph committed, and those that it did not. */
  salvaged: z.array(z.string()),
  leftFiles: z.array(leftFileSchema),
  /** The latest, which may be of an earlier commit: see `verificationOf`. */
  verification: verificationSchema.nullable(),
  /** Whether ralph's last word on the open pull request was not "verified". Any job on it then runs `verify` afresh. */
  pullLacksPass: z.boolean().default(false),
  /** Whether the agent amended, rebased or dropped commits that were already pushed, which ralph cannot publish. */
  wasRewritten: z.boolean().default(false),
  /** What the check before the push found in the whole branch. */
  change: changeSchema.nullable(),
  /** The runs of commits that this job adds to an open pull request, without those merged in. `from` is the commit before. */
  ownChanges: z.array(z.object({ from: z.string(), to: z.string() })).default([]),
  /** The parts of the issue that the open pull request lists as not done, as Markdown. */
  pullRemaining: z.array(z.string()).default([]),
  /** For work that does only part of its issue: a pushed commit whose message will close the issue all the same. */
  closingCommit: z.string().optional(),
});
export type Branch = z.infer<typeof branchSchema>;

/** Whether the mirror has work that GitHub lacks. */
export function hasUnpushed({ head, builtOn, start }: Branch): boolean {
  return head !== (builtOn ?? start);
}

/** Whether this job has moved the branch on GitHub. */
export function hasPushed(branch: Branch): boolean {
  return branch.head !== branch.startTip && !hasUnpushed(branch);
}

/** The verification of the head. One of an earlier commit says nothing. */
export function verificationOf({ verification, head }: Branch): Verification | null {
  return verification?.sha === head ? verification : null;
}

export function hasUnpushedFailure(branch: Branch): boolean {
  return hasUnpushed(branch) && verificationOf(branch)?.kind === "failed";
}

export function stackOf({ below, diffBase }: Branch): Stack | null {
  return below ? { below, from: diffBase } : null;
}

export function withStack(branch: Branch, stack: Stack | null): Branch {
  const from = stack?.from ?? branch.target.sha;
  return { ...branch, below: stack?.below, start: from, diffBase: from };
}

/** Call once the head holds the commit that was being merged in. */
export function withIncomingMerged({ incoming, ...branch }: Branch): Branch {
  return incoming ? { ...withStack(branch, incoming.stack), stackNews: incoming.news } : branch;
}

/** The newest commit that is not the branch's own work. */
export function upstreamOf({ below, diffBase, target }: Branch): string {
  return below ? diffBase : target.sha;
}

export function mergeMessage({ target, name, incoming }: Branch, from?: string): string {
  return `Merge ${from ?? (incoming?.stack ? "the branches below" : target.name)} into ${name}`;
}
