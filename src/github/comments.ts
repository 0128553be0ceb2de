import * as z from "zod";
import type { GitHub } from "./connection.ts";

export interface Posted {
  url: string;
}

const posted: z.ZodType<Posted> = z.object({ html_url: z.string() }).transform((it) => ({ url: it.html_url }));

// Neither of these is safe to repeat: send them through `GitHub.createOnce`.

export function createComment(github: GitHub, repo: string, number: number, body: string): Promise<Posted> {
  return github.rest(repo, "POST /issues/{number}/comments", { number, body }, posted);
}

/** `first` is the REST id of the thread's first comment, the only one that GitHub takes a reply to. */
export function createReply(
  github: GitHub,
  repo: string,
  number: number,
  first: string,
  body: string,
): Promise<Posted> {
  return github.rest(repo, "POST /pulls/{number}/comments/{first}/replies", { number, first, body }, posted);
}

export function updateComment(github: GitHub, repo: string, id: string, body: string): Promise<Posted> {
  return github.rest(repo, "PATCH /issues/comments/{id}", { id, body }, posted);
}
