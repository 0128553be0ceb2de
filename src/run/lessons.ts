import { scopeOf } from "../job/failures/failure-scope.ts";
import { failureEvent, notedEvent } from "../model/event.ts";
import { lessonId } from "../model/lessons.ts";
import type { RepoSnapshot } from "../model/snapshot.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { nextBackoff } from "../store/backoffs.ts";
import { saveEvent } from "../store/events.ts";
import { readLessons, saveLessons } from "../store/lessons.ts";
import { isWaiting } from "../system/clock.ts";
import { withholdSecrets } from "../system/secrets.ts";
import { describeError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import { openRepo } from "../workspace/repo-runtime.ts";

/** Puts the lessons that revisions have reported into each repo's pull request. A failure costs only a wait. */
export async function publishLessons(run: RunContext, repos: readonly RepoSnapshot[]): Promise<void> {
  const { store, now, signal } = run;
  for (const repo of repos.filter(({ config }) => config.review.lessons)) {
    const { pending, settled, backoff } = readLessons(store, repo.id);
    const waits = backoff && isWaiting(backoff.until, backoff.until - backoff.at, now());
    if (pending.length === 0 || waits || signal.aborted) continue;
    try {
      // Loaded only now, since most runs have no lesson.
      const { proposeLessons } = await import("../job/lessons/lessons-pull.ts");
      const harmless = pending.filter(({ text }) => withholdSecrets(text, run.secrets) === text);
      const proposed = await proposeLessons(harmless, settled, await openRepo(run, repo, githubOf(run, repo)));
      store.transaction(() => {
        saveLessons(store, repo.id, { pending: [], settled: [...settled, ...harmless], backoff: null });
        if (!proposed) return;
        const { pull, added } = proposed;
        const text = `Proposed ${count(added.length, "rule")} from your feedback. Merge to accept.`;
        const event = notedEvent(repo, { number: pull.number, title: "Lessons" }, text, {
          label: "review",
          url: pull.url,
        });
        saveEvent(store, { key: `lessons/${repo.id}/${added.map(lessonId)}`, at: now(), event });
      })();
    } catch (error) {
      if (signal.aborted) return;
      if (scopeOf(error, run.paths) === "run") throw error;
      const detail = safeInline(run.secrets.redact(describeError(error)));
      const next = nextBackoff(backoff, detail, now());
      saveLessons(store, repo.id, { pending, settled, backoff: next });
      const event = failureEvent(
        repo,
        null,
        `A lesson from your feedback could not be proposed, and ralph will try again. ${detail}`,
      );
      saveEvent(store, { key: `lessons/${repo.id}/${next.since}`, at: now(), event });
    }
  }
}
