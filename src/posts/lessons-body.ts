// The body of a lessons pull request. Its hidden key names every lesson that it ever proposed, also those since deleted.

import * as z from "zod";
import { type Lesson, lessonId } from "../model/lessons.ts";
import { parseJsonAs } from "../system/json-fields.ts";
import { inlineCode, paragraphs, safeInline } from "../text/escape.ts";
import { HEADER, renderHidden } from "./post.ts";

const KEY_LINE = /^<!-- ralph (\{.*"key":"lessons".*\}) -->$/m;
const LESSON_LINE = /^- .*<!-- ralph:lesson (\w+) -->\n?/gm;

/** `base` is the commit that the branch started from. */
const keySchema = z.object({ lessons: z.array(z.string()), base: z.string() });
type LessonsKey = z.infer<typeof keySchema>;

export function parseLessonsKey(body: string): LessonsKey | null {
  return parseJsonAs(KEY_LINE.exec(body)?.[1], keySchema);
}

export function renderLessonsBody(file: string, base: string, lessons: readonly Lesson[]): string {
  return paragraphs(
    `${HEADER}\n${renderKey({ base, lessons: lessons.map(lessonId) })}`,
    `Rules from your feedback on ralph's pull requests, for ${inlineCode(file)}. Once they are merged, every session knows them.`,
    "Reword or delete a line in the file, or close this to drop them all. ralph does not propose a dropped rule again, and does not read comments here.",
    lessons.map(renderLine).join("\n"),
  );
}

/** The body with `added` at its end, and without the lines of the `dropped` lessons. What the owner wrote stays. */
export function renderExtendedBody(
  body: string,
  base: string,
  added: readonly Lesson[],
  dropped: readonly Lesson[],
): string {
  const earlier = parseLessonsKey(body);
  const key = renderKey({
    base: earlier?.base ?? base,
    lessons: [...new Set([...(earlier?.lessons ?? []), ...added.map(lessonId)])],
  });
  const stale = [...added, ...dropped].map(lessonId);
  const kept = body.replace(LESSON_LINE, (line, id: string) => (stale.includes(id) ? "" : line)).trimEnd();
  const keyed = earlier ? kept.replace(KEY_LINE, () => key) : `${key}\n${kept}`;
  const gap = /<!-- ralph:lesson \w+ -->$/.test(keyed) ? "\n" : "\n\n";
  return keyed + gap + added.map(renderLine).join("\n");
}

function renderKey(key: LessonsKey): string {
  return `<!-- ralph ${renderHidden({ v: 1, key: "lessons", ...key })} -->`;
}

function renderLine(lesson: Lesson): string {
  return `- ${safeInline(lesson.text)} ([source](${lesson.source})) <!-- ralph:lesson ${lessonId(lesson)} -->`;
}
