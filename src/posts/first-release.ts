// The first release kept these facts only in the wording of its posts. That wording is frozen here: nothing in this file
// follows a change to what ralph writes today.

import type { NightEvent } from "../model/event.ts";
import type { FeedbackItem } from "../model/feedback.ts";
import { safeMarkdown } from "../text/escape.ts";

const QUESTION =
  /❓ \*\*Question\*\*\n\n(.+?)(?:\n\n(?:\*\*(?:Recommended|Denied commands|Not committed)\*\*|<details>|The work (?:is kept|so far)|Reply with your answer)|$)/s;
const GATE = /^(?:Run ended: the usage gate is|Earlier: the usage gate was) closed\. (.*)/m;
const KINDS: Record<string, NightEvent["kind"]> = { "✅": "opened", "🔁": "revised", "❓": "asked", "⚠️": "attention" };

export function parseWordedQuestion(body: string): string | null {
  return QUESTION.exec(body)?.[1]?.slice(0, 1000) ?? null;
}

export function parseWordedGate(digest: string): string | null {
  return GATE.exec(digest.split("\n---\n").at(-1) ?? "")?.[1] ?? null;
}

export function hasWordedAnswer(body: string, key: string, item: FeedbackItem, answer: string | null): boolean {
  const isAboutIt = key.endsWith(`/${item.id}`) || body.includes(`(${item.url})`);
  return isAboutIt && (answer === null || body.includes(safeMarkdown(answer, 20_000)));
}

export function parseWordedEntry(text: string): { kind: NightEvent["kind"]; subject: string; pull?: string } {
  const [icon = "", subject = ""] = text.split(/\s/, 2);
  const pull = /^.* → \[PR (#\d+)\]\(/.exec(text)?.[1];
  return { kind: KINDS[icon] ?? "paused", subject, ...(pull && { pull: subject.replace(/#\d+$/, pull) }) };
}
