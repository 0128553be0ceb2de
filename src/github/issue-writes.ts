import * as z from "zod";
import { MUTATIONS } from "./allow-list.ts";
import type { GitHub } from "./connection.ts";
import { bestEffort } from "./errors.ts";

export interface IssueAddress {
  id: string;
  number: number;
  url: string;
}

const address: z.ZodType<IssueAddress> = z
  .object({ node_id: z.string(), number: z.number(), html_url: z.string() })
  .transform((it) => ({ id: it.node_id, number: it.number, url: it.html_url }));

/** Not safe to repeat: send it through `GitHub.createOnce`. */
export function createIssue(
  github: GitHub,
  repo: string,
  issue: { title: string; body: string; labels?: string[] },
): Promise<IssueAddress> {
  return github.rest(repo, "POST /issues", issue, address);
}

export async function updateIssue(
  github: GitHub,
  repo: string,
  number: number,
  change: { body?: string; state?: "closed" },
): Promise<void> {
  await github.rest(repo, "PATCH /issues/{number}", { number, ...change }, z.unknown());
}

/** Best effort: a repo has room for three pins. */
export async function setPinned(github: GitHub, id: string, pinned: boolean): Promise<void> {
  await bestEffort(github.graphql(pinned ? MUTATIONS.pinIssue : MUTATIONS.unpinIssue, { id }, z.unknown()));
}
