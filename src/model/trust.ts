// The trust filter. No text from GitHub reaches a prompt, or steers the plan, except through these functions.
import { sameName } from "../config/repo-name.ts";
import type { IssueEvent } from "../github/events.ts";
import type { Issue } from "../github/issues.ts";
import type { Pull } from "../github/pulls.ts";
import type { Comment, Login } from "../github/shapes.ts";
import { oneLine } from "../text/plain-text.ts";
import { visibleText, withoutInvisible } from "../text/visible-text.ts";

/** Whether each person may steer, by lower-case login. Someone whose lookup failed is absent. */
export type Trust = ReadonlyMap<string, boolean>;

export interface Written {
  author: Login;
  editor: Login;
  body: string;
  isMinimized?: boolean;
  /** The body's `visibleText`, where a poll has worked it out already. */
  visible?: string;
}

export function isTrusted(login: Login, trust: Trust): boolean {
  return login !== null && trust.get(login.toLowerCase()) === true;
}

/** The first of these people whose permission could not be read. */
export function firstUnknown(logins: readonly Login[], trust: Trust): string | undefined {
  return logins.find((login): login is string => login !== null && !trust.has(login.toLowerCase()));
}

export function isCopilot(login: Login): boolean {
  return /^(copilot-pull-request-reviewer|copilot)\[bot\]$/i.test(login ?? "");
}

/** The same, with Copilot's reviews let in. */
export function withCopilot(trust: Trust): Trust {
  return new Map([...trust, ["copilot-pull-request-reviewer[bot]", true], ["copilot[bot]", true]]);
}

/** What a reader sees of it, or null unless its author and its editor are both trusted. */
export function admit(written: Written, trust: Trust): string | null {
  return isAdmitted(written, trust) ? visibleOf(written) : null;
}

export function isAdmitted({ author, editor, isMinimized }: Written, trust: Trust): boolean {
  return isTrusted(author, trust) && (editor === null || isTrusted(editor, trust)) && !isMinimized;
}

/** Only for text that is admitted or approved, since parsing a stranger's text would let anyone slow a poll. */
export function visibleOf({ body, visible }: Pick<Written, "body" | "visible">): string {
  return visible ?? visibleText(body);
}

/** No more of an untrusted comment than this is parsed. */
export const LONGEST_ANSWERED = 12_000;

/** What the writer of a trusted `reply` saw of an untrusted comment. Null if it is hidden, or may have changed since. */
export function admitAnswered(comment: Comment, reply: Comment): string | null {
  const { body, isMinimized, createdAt, publishedAt, lastEditedAt } = comment;
  // GitHub's times are whole seconds, so an edit in the reply's own second may have come after it.
  const isEdited = comment.editor !== null || typeof lastEditedAt === "number";
  if (isEdited && (lastEditedAt ?? reply.createdAt) >= reply.createdAt) return null;
  if (isMinimized || (publishedAt ?? createdAt) > reply.createdAt) return null;
  const kept = body.length > LONGEST_ANSWERED ? safeStartOf(body) : body;
  return visibleText(kept) + (kept === body ? "" : "\n[trimmed]");
}

/** Cuts only where that cannot turn hidden text, such as a picture's alt text, into plain text. */
function safeStartOf(body: string): string {
  let start = body.slice(0, LONGEST_ANSWERED);
  // A reference hides its label only as long as its definition is there.
  if (body.includes("]:")) start = start.split(/!\[|\]\[/, 1)[0] ?? "";
  const lastParagraph = Math.max(0, start.lastIndexOf("\n\n"));
  return start.slice(0, lastParagraph) + start.slice(lastParagraph).split(/[<[|`~]/, 1)[0];
}

export function admitTitle(title: string): string {
  return oneLine(withoutInvisible(title));
}

export type Approval =
  | { kind: "approved"; event: IssueEvent }
  | { kind: "unlabelled" }
  | { kind: "untrusted-labeller"; login: Login }
  | { kind: "edited"; login: Login; part: "text" | "title" };

/** `ready` is a trusted person's approval of the text as it then stood, whoever wrote it. */
export function approvalOf(issue: Issue, readyLabel: string, trust: Trust): Approval {
  const index = lastLabelled(issue, readyLabel);
  const event = issue.events[index];
  if (!event) return { kind: "unlabelled" };
  if (!isTrusted(event.actor, trust)) return { kind: "untrusted-labeller", login: event.actor };
  const rename = issue.events.slice(index).find(({ kind, actor }) => kind === "renamed" && !isTrusted(actor, trust));
  if (rename) return { kind: "edited", login: rename.actor, part: "title" };
  // GitHub's times are whole seconds, so an edit in the label's own second may have come after it.
  const edit = issue.edits.find(({ at, editor }) => at >= event.at && !isTrusted(editor, trust));
  return edit ? { kind: "edited", login: edit.editor, part: "text" } : { kind: "approved", event };
}

/** The title and body of an issue, or null if they are not the ones that were approved. */
export function admitIssue(issue: Issue, readyLabel: string, trust: Trust): { title: string; body: string } | null {
  if (approvalOf(issue, readyLabel, trust).kind !== "approved") return null;
  return { title: admitTitle(issue.title), body: visibleOf(issue) };
}

/** The index in `issue.events` at which the label was last applied, or -1. */
export function lastLabelled({ events }: Pick<Issue, "events">, label: string): number {
  return events.findLastIndex((event) => event.kind === "labeled" && sameName(event.label ?? "", label));
}

/** Everyone whose word the plan or the prompt for this issue could depend on. */
export function peopleInIssue(issue: Issue, readyLabel: string): Login[] {
  const index = Math.max(0, lastLabelled(issue, readyLabel));
  const [approval, ...later] = issue.events.slice(index);
  return [
    approval?.actor ?? null,
    ...later.filter(({ kind }) => kind === "renamed").map(({ actor }) => actor),
    ...issue.edits.filter(({ at }) => at >= (approval?.at ?? 0)).map(({ editor }) => editor),
    ...issue.comments.flatMap(({ author, editor }) => [author, editor]),
  ];
}

export function peopleInPull(pull: Pull): Login[] {
  return writtenOn(pull).flatMap(({ author, editor }) => [author, editor]);
}

/** All that was written on a pull request, in all three places. */
export function writtenOn(pull: Pull): Comment[] {
  return [...pull.comments, ...pull.reviews, ...pull.threads.flatMap(({ comments }) => comments)];
}

export function isBot(login: Login): boolean {
  return login?.endsWith("[bot]") ?? false;
}

export function isTrustedPerson(login: Login, trust: Trust): boolean {
  return isTrusted(login, trust) && !isBot(login);
}

export function displayLogin(login: Login): string {
  return login ?? "a deleted account";
}
