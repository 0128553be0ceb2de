import type { Identity } from "../git/installation.ts";

/** How a repo writes its commit messages, as far as ralph's own have to follow. */
export interface MessageForm {
  /** What a subject starts with, such as "chore: " or "[APP-12] ". */
  prefix: string;
  signsOff: boolean;
}

export const SALVAGE_MESSAGE = "Save work that the agent left uncommitted";
export const HOOKS_MESSAGE = "Apply the commit hooks to work saved earlier";
export const TAKE_BACK_MESSAGE = "Take back earlier changes";
export const CATCH_UP_MESSAGE = "Merge the commits pushed to this branch meanwhile";
export const REBUILD_MESSAGE = "Merge the base";
export const squashMessage = (issue: number): string => `Work on #${issue}`;

/** Every subject that ralph writes, as a pattern. The last two are `squashMessage` and `mergeMessage`. */
const OWN_SUBJECTS = [
  SALVAGE_MESSAGE,
  HOOKS_MESSAGE,
  TAKE_BACK_MESSAGE,
  CATCH_UP_MESSAGE,
  REBUILD_MESSAGE,
  "Work on #\\d+",
  "Merge .+ into ralph/\\S+",
];

const CONVENTIONAL = /^(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(\([^)\n]*\))?!?: /;
const TICKET = /^(\[[A-Z][A-Z\d]*-\d+\]|[A-Z][A-Z\d]*-\d+):? /;
const ANY_PREFIX =
  /^(\[[^\]\n]{1,30}\]:?|[A-Z][A-Z\d]*-\d+:?|[\w/.-]{1,30}(\([^)\n]{1,30}\))?:|:\w+:|\p{Extended_Pictographic}\ufe0f?) /u;
const SIGN_OFF = /^Signed-off-by: /m;
const OWN_SUBJECT = new RegExp(`^(${OWN_SUBJECTS.join("|")})$`, "i");

export function isSalvage(message: string): boolean {
  return bareSubject(message).toLowerCase() === SALVAGE_MESSAGE.toLowerCase();
}

/** Whether ralph worded it, and not the agent or a person. */
export function isOwnMessage(message: string): boolean {
  return OWN_SUBJECT.test(bareSubject(message));
}

/** The form of most of the branch's messages, or of most of the base's latest. Both lists have the newest first. */
export function planForm(onBranch: string[], onBase: string[]): MessageForm {
  const most = (messages: string[], pattern: RegExp): boolean =>
    messages.length > 0 && messages.filter((it) => pattern.test(it)).length * 2 >= messages.length;
  const isUsual = (pattern: RegExp): boolean => most(onBranch, pattern) || most(onBase, pattern);
  const ticket = TICKET.exec(onBranch[0] ?? "")?.[0] ?? "";
  return { prefix: isUsual(CONVENTIONAL) ? "chore: " : ticket, signsOff: isUsual(SIGN_OFF) };
}

/** The forms to offer to a commit-msg hook, the likeliest first. */
export function planFormsToTry(onBranch: string[], onBase: string[]): MessageForm[] {
  const usual = planForm(onBranch, onBase);
  const latest = ANY_PREFIX.exec(onBranch[0] ?? onBase[0] ?? "")?.[0] ?? usual.prefix;
  const prefixes = [...new Set([usual.prefix, "chore: ", latest])];
  return [...new Set([usual.signsOff, true])].flatMap((signsOff) => prefixes.map((prefix) => ({ prefix, signsOff })));
}

/** Adds what the message lacks of the form, and takes nothing away. */
export function renderInForm(message: string, { prefix, signsOff }: MessageForm, { name, email }: Identity): string {
  const text = message.trim();
  const start = CONVENTIONAL.test(prefix) ? text.charAt(0).toLowerCase() : text.charAt(0);
  const prefixed = !prefix || ANY_PREFIX.test(text) ? text : `${prefix}${start}${text.slice(1)}`;
  return signsOff && !SIGN_OFF.test(text) ? `${prefixed}\n\nSigned-off-by: ${name} <${email}>` : prefixed;
}

/** The message without the words at which GitHub would close the issue. */
export function withoutClosing(message: string, { repo, issue }: { repo: string; issue: number }): string {
  const name = repo.replaceAll(".", "\\.");
  const reference = `(?:(?:${name})?#|gh-|https?://[^/\\s]+/${name}/issues/)${issue}\\b`;
  const closing = new RegExp(`\\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(:?)\\s+(?=${reference})`, "gi");
  // "fix:" may be the prefix that the repo's commits must have.
  return message.replace(closing, (_, word: string, colon: string) => (colon ? `${word}: part of ` : "Part of "));
}

/** The message with quotes around each word at which GitHub would close some issue. */
export function withoutAnyClosing(message: string): string {
  return message.replace(/\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:?\s+(?:\S*#\d|gh-\d|https?:))/gi, "'$1'");
}

function bareSubject(message: string): string {
  return (message.split("\n", 1)[0] ?? "").replace(ANY_PREFIX, "");
}
