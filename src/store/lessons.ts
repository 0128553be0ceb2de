import * as z from "zod";
import { backoffSchema } from "../model/job.ts";
import { type Lesson, lessonId, lessonSchema } from "../model/lessons.ts";
import { type Store, StoredRecord } from "./records.ts";

const lessonsSchema = z.object({
  /** Reported by a revision, and in no pull request yet. */
  pending: z.array(lessonSchema),
  /** Dealt with, whatever became of them. The pull requests' hidden keys know the same, should this be lost. */
  settled: z.array(lessonSchema),
  /** Set after `pending` could not be published. */
  backoff: backoffSchema.nullable(),
});
type RepoLessons = z.infer<typeof lessonsSchema>;

/** By repo id. */
const records = new StoredRecord("lessons", "state", lessonsSchema);

export function readLessons(store: Store, repoId: string): RepoLessons {
  return records.of(repoId).read(store) ?? { pending: [], settled: [], backoff: null };
}

export function saveLessons(store: Store, repoId: string, lessons: RepoLessons): void {
  records.of(repoId).write(store, lessons);
}

export function addPendingLessons(store: Store, repoId: string, reported: readonly Lesson[]): void {
  if (reported.length === 0) return;
  const stored = readLessons(store, repoId);
  const pending = [...stored.pending];
  for (const lesson of reported)
    if (![...stored.settled, ...pending].some((known) => lessonId(known) === lessonId(lesson))) pending.push(lesson);
  saveLessons(store, repoId, { ...stored, pending });
}
