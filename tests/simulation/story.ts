// What the simulation remembers of its own doings, to hold ralph's against.
import type { IssueRef } from "../support/github/standin.ts";
import type { Issue, Post, Pull } from "../support/github/world/model.ts";
import type { Scene } from "../support/scene.ts";
import type { Commands, createUsage } from "./commands.ts";

export type Story = {
  seed: number;
  scene: Scene;
  repos: string[];
  /** By the repo's name. */
  projects: Record<string, Project>;
  usage: ReturnType<typeof createUsage>;
  tickets: Ticket[];
  databasesLost: number;
  /** What has been found wrong so far. */
  violations: string[];
  /** Adds to the account of the night that a failure prints. */
  note(line: string): void;
};

export type Project = {
  name: string;
  commands: Commands;
  hasSetup: boolean;
  hasVerify: boolean;
  /** Whether `stack` is on. */
  stacks: boolean;
  /** The chance that one run of `verify` fails for no reason. */
  flakiness: number;
  /** The files on the base that the owner may yet force-push away, each added by a commit of its own. */
  dataFiles: string[];
  removals: Removal[];
};

/** What one force-push took off the base. */
export type Removal = { file: string; commits: string[] };

/** An issue that the owner filed. */
export type Ticket = IssueRef & {
  blocker: Ticket | null;
  isInChain?: true;
  /** How often the owner has called for work on it: by `ready`, a reply or a 👍. */
  releases: number;
  /** The timeline events in which the owner took `ready` off for good. */
  withdrawals: number[];
  /** The owner's comments on its pull requests, each with a word that is nowhere else. */
  requests: { pull: number; word: string }[];
  /** The commits that the owner force-pushed away. */
  dropped: { branch: string; sha: string }[];
  sessions: Session[];
};

export type Session = {
  name: string;
  kind: "implement" | "revise" | "repair" | "second-look" | "fix";
  /** Two sessions with the same cause do the same work. */
  cause: string;
  commit: string | null;
  /** Whether its report reached ralph. */
  finished: boolean;
  /** Whether something has happened since for which its commit may stay in the mirror. */
  overtaken: boolean;
  startedWhileBlocked: boolean;
  /** On GitHub's clock. */
  startedAt: string;
};

export const nameOf = ({ repo, number }: IssueRef) => `${repo}#${number}`;
export const baseOf = ({ scene }: Story, repo: string) => scene.github.repo(repo).defaultBranch;
export const isRalphs = ({ body }: Post) => body.startsWith("🤖 ralph (nightly loop)");
export const keyOf = ({ body }: Post) => JSON.parse(/^<!-- ralph (\{.*\}) -->$/m.exec(body)?.[1] ?? "{}");
export const labelsOf = ({ labels }: Issue) => labels.map(({ name }) => name);
export const postsOn = (issue: Issue): Post[] => [issue, ...issue.comments, ...(issue.pull?.reviewComments ?? [])];
export const sessionsOf = ({ tickets }: Story) => tickets.flatMap(({ sessions }) => sessions);

/** Oldest first. */
export function pullsOf({ scene }: Story, { repo, number }: Ticket): Pull[] {
  const branch = new RegExp(`^ralph/${number}(-|$)`);
  return scene.github.repo(repo).issues.filter((issue): issue is Pull => branch.test(issue.pull?.headRef ?? ""));
}

export function openPullOf(story: Story, ticket: Ticket): Pull | undefined {
  return pullsOf(story, ticket).find(({ state }) => state === "open");
}

export function overtake(sessions: Session[]): void {
  for (const session of sessions) session.overtaken = true;
}
