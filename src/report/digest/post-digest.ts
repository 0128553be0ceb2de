import * as z from "zod";
import { keepSkippedRepos } from "../../config/config.ts";
import { createComment, updateComment } from "../../github/comments.ts";
import { findLastComment } from "../../github/own-issues.ts";
import type { Comment } from "../../github/shapes.ts";
import { holdSchema } from "../../model/hold.ts";
import { approverOf } from "../../model/labels.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Task } from "../../model/task.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { entryId, type PostKey, parseEntries, parseGate, parseKey } from "../../posts/post.ts";
import { renderMention } from "../../posts/render-comments.ts";
import { listUnreportedEvents, markReported } from "../../store/events.ts";
import { type Store, StoredRecord } from "../../store/records.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { readNightUsage, renderUsageLine } from "../../usage/summary.ts";
import { ensureLogIssue, loadMainLogRepo } from "../log/log-issue.ts";
import { type LogRepo, listLogRepos, logFor, planShownHolds } from "../log/plan-logs.ts";
import { type Review, reviewSchema } from "../merge-order/review.ts";
import { type Digest, digestKey, heldFingerprint, renderDigest } from "./render-digest.ts";

/** How a run left things. */
export interface RunReport extends Pick<Digest, "holds" | "ending" | "gate"> {
  snapshot: Snapshot;
  /** Called only when there is news, as it takes git and may run `verify`. */
  buildReview(): Promise<Review>;
}

/** What the last digest said was held, and its review plan. */
export const reportedHolds = new StoredRecord("told-holds", "cache", z.array(holdSchema));
const reportedReview = new StoredRecord("told-review", "cache", reviewSchema);
/** By the id of a log's repo: the fingerprint of the holds in its last digest. */
const reportedFingerprint = new StoredRecord("held", "cache", z.string());
/** By repo id: who last applied `ready` there. The digest is written when those issues have left the plan. */
const approver = new StoredRecord("approver", "cache", z.string());

export function saveApprovers(store: Store, queue: readonly Task[]): void {
  const latest = new Map(queue.flatMap((task) => (task.kind === "implement" ? [[task.repo.id, task] as const] : [])));
  for (const [repoId, { issue, repo }] of latest) approver.of(repoId).write(store, approverOf(issue, repo));
}

/** Brings tonight's comment up to date on each log that has news. Returns the comments' addresses. */
export async function postDigests(run: RunContext, report: RunReport): Promise<string[]> {
  const { config, store } = run;
  const { snapshot, ending, gate } = report;
  const reported = reportedHolds.read(store) ?? [];
  const events = listUnreportedEvents(store, "digested");
  const { holds } = keepSkippedRepos({ holds: report.holds }, { holds: reported }, config);
  if (events.length === 0 && heldFingerprint(holds) === heldFingerprint(reported)) return [];
  const night = nightOf(run.now(), config.schedule);
  const mainRepo = await loadMainLogRepo(run, snapshot);
  if (!mainRepo) return [];
  const { repos } = snapshot;
  const shownHolds = planShownHolds(holds, mainRepo, repos);
  const usage = renderUsageLine(readNightUsage(store, night, config.usage, config.agent.billing));
  const review = keepSkippedRepos(await report.buildReview(), reportedReview.read(store), config);
  const urls: string[] = [];
  for (const logRepo of listLogRepos(mainRepo, repos)) {
    const belongs = (about: { repo: string; isPrivate: boolean }): boolean =>
      logFor(about, mainRepo, repos) === logRepo;
    const covered = repos.filter(({ name, isPrivate }) => belongs({ repo: name, isPrivate }));
    const url = await postIfNews(run, logRepo, {
      night: night.id,
      ending,
      gate,
      usage,
      events: events.filter(({ event }) => belongs(event)),
      holds: shownHolds.filter(belongs),
      review: {
        questions: review.questions.filter(belongs),
        repos: review.repos.filter(belongs),
        failures: review.failures.filter(belongs),
      },
      unconfined: covered.filter((it) => it.config.sandbox.mode === "off").map(({ name }) => name),
      mention: renderMention(
        covered.map(({ id }) => approver.of(id).read(store)),
        logRepo.viewer,
      ),
    });
    if (url) urls.push(url);
  }
  reportedHolds.write(store, holds);
  reportedReview.write(store, review);
  return urls;
}

async function postIfNews(run: RunContext, repo: LogRepo, digest: Omit<Digest, "previous">): Promise<string | null> {
  const { store } = run;
  const github = githubOf(run, repo);
  const [record, held] = [reportedFingerprint.of(repo.id), heldFingerprint(digest.holds)];
  if (digest.events.length === 0 && held === (record.read(store) ?? heldFingerprint([]))) return null;
  const log = await ensureLogIssue(run, repo);
  const keyOf = (comment: Comment | undefined): PostKey | null => (comment ? parseKey(comment, repo.viewer) : null);
  // A digest of a night that is yet to come was posted under a wrong clock.
  const isDigest = (key = ""): boolean => key.startsWith(digestKey("")) && key <= digestKey(digest.night);
  const findLast = (): Promise<Comment | undefined> =>
    findLastComment(github, log.id, (comment) => isDigest(keyOf(comment)?.key));
  const ifTonight = (comment: Comment | undefined): Comment | undefined =>
    keyOf(comment)?.key === digestKey(digest.night) ? comment : undefined;
  const last = await findLast();
  const [tonight, key] = [ifTonight(last), keyOf(last)];
  const entries = parseEntries(last?.body ?? "");
  // An earlier night's digest may have been posted just before a crash.
  const events = digest.events.filter((event) => tonight || !entries.some(({ id }) => id === entryId(event.key)));
  markReported(
    store,
    "digested",
    digest.events.filter((event) => !events.includes(event)),
  );
  const previous = tonight && key ? { entries, gate: parseGate(tonight, key) } : null;
  const body = withholdSecrets(renderDigest({ ...digest, events, previous }), run.secrets);
  let url: string | null = null;
  // A database that was lost does not make old news new.
  if (events.length > 0 || key?.held !== held) {
    const posted = tonight
      ? updateComment(github, repo.name, tonight.fullDatabaseId, body)
      : github.createOnce(
          () => createComment(github, repo.name, log.number, body),
          async () => ifTonight(await findLast()),
        );
    url = (await posted).url;
  }
  markReported(store, "digested", events);
  record.write(store, held);
  return url;
}
