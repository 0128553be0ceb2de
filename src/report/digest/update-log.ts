import * as z from "zod";
import { createComment, updateComment } from "../../github/comments.ts";
import { findLastComment, type IssueAddress } from "../../github/own-issues.ts";
import type { Comment } from "../../github/shapes.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { entryId, type PostKey, parseEntries, parseGate, parseKey } from "../../posts/post.ts";
import { markReported } from "../../store/events.ts";
import { StoredRecord } from "../../store/records.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { readNightUsage, renderUsageLine } from "../../usage/summary.ts";
import { ensureLogIssue, findLogIssue } from "../log/log-issue.ts";
import type { LogRepo } from "../log/plan-logs.ts";
import type { Review } from "../merge-order/review.ts";
import { type Digest, digestKey, heldFingerprint, planFingerprint, renderDigest } from "./render-digest.ts";

/** What one log is to show. */
interface LogUpdate extends Omit<Digest, "night" | "previous" | "usage" | "review"> {
  /** Whether the review plan may be out of date. */
  planMayBeStale: boolean;
  /** Whether it may be so although no pull request has changed. */
  isRetry: boolean;
  buildReview(): Promise<Review>;
}

interface PostedDigest {
  comment: Comment;
  key: PostKey;
}

/** How long after the start of its date, in UTC, a night's digest can be posted. It allows for any time zone and window. */
const LATEST_POST_MS = 3 * 24 * 60 * 60_000;

/** By the id of a log's repo: the fingerprint of the holds in its last digest. */
const reportedFingerprint = new StoredRecord("held", "cache", z.string());

/** News goes into tonight's comment. A changed review plan alone is no news. Returns the address of what was written. */
export async function updateLog(run: RunContext, repo: LogRepo, update: LogUpdate): Promise<string | null> {
  const { store } = run;
  const [record, held] = [reportedFingerprint.of(repo.id), heldFingerprint(update.holds)];
  const mayBeNews = update.events.length > 0 || held !== (record.read(store) ?? heldFingerprint([]));
  const log = mayBeNews ? await ensureLogIssue(run, repo) : update.planMayBeStale && (await findLogIssue(run, repo));
  if (!log) return null;
  const last = await findLastDigest(run, repo, log);
  const tonight = ifTonight(last, run);
  // An earlier night's digest may have been posted just before a crash.
  const entries = tonight ? [] : parseEntries(last?.comment.body ?? "");
  const events = update.events.filter((event) => !entries.some(({ id }) => id === entryId(event.key)));
  // A database that was lost does not make old news new.
  const isNews = events.length > 0 || (mayBeNews && last?.key.held !== held);
  const url = isNews
    ? await postNews(run, repo, log, tonight, { ...update, events })
    : await followPulls(run, repo, last, update);
  markReported(store, "digested", update.events);
  record.write(store, held);
  return url;
}

async function postNews(
  run: RunContext,
  repo: LogRepo,
  log: IssueAddress,
  tonight: PostedDigest | undefined,
  update: LogUpdate,
): Promise<string> {
  const github = githubOf(run, repo);
  const at = run.now();
  const body = renderBody(run, update, await update.buildReview(), tonight, at);
  const posted = tonight
    ? updateComment(github, repo.name, tonight.comment.fullDatabaseId, body)
    : github.createOnce(
        () => createComment(github, repo.name, log.number, body),
        async () => ifTonight(await findLastDigest(run, repo, log), run)?.comment,
      );
  return (await posted).url;
}

/** Edits the last digest, whichever night it is of, if its plan would now read differently. One without `pulls` is an older ralph's. */
async function followPulls(
  run: RunContext,
  repo: LogRepo,
  last: PostedDigest | undefined,
  update: LogUpdate,
): Promise<string | null> {
  if (!last?.key.pulls || (last.key.pulls === update.pulls && !update.isRetry)) return null;
  const review = await update.buildReview();
  if (planFingerprint(review) === last.key.plan) return null;
  const at = ifTonight(last, run) ? run.now() : last.comment.createdAt;
  const body = renderBody(run, { ...update, events: [] }, review, last, at);
  return (await updateComment(githubOf(run, repo), repo.name, last.comment.fullDatabaseId, body)).url;
}

/** The digest for the night of `at`, which takes the place of `earlier` if there is one. */
function renderBody(
  { config, store, secrets }: RunContext,
  update: LogUpdate,
  review: Review,
  earlier: PostedDigest | undefined,
  at: number,
): string {
  const span = nightOf(at, config.schedule);
  const night = earlier?.key.key.slice(digestKey("").length) ?? span.id;
  const usage = renderUsageLine(readNightUsage(store, span, config.usage, config.agent.billing));
  const previous = earlier
    ? { entries: parseEntries(earlier.comment.body), gate: parseGate(earlier.comment, earlier.key) }
    : null;
  return withholdSecrets(renderDigest({ ...update, night, usage, review, previous }), secrets);
}

async function findLastDigest(run: RunContext, repo: LogRepo, log: IssueAddress): Promise<PostedDigest | undefined> {
  const isDigest = (comment: Comment): boolean => {
    const { key = "" } = parseKey(comment, repo.viewer) ?? {};
    if (!key.startsWith(digestKey(""))) return false;
    // One that was posted under a wrong clock is of a night yet to come, or of one long before GitHub's date for it.
    const age = comment.createdAt - Date.parse(key.slice(digestKey("").length));
    return key === tonightsKey(run) || (key < tonightsKey(run) && age < LATEST_POST_MS);
  };
  const comment = await findLastComment(githubOf(run, repo), log.id, isDigest);
  const key = comment && parseKey(comment, repo.viewer);
  return comment && key ? { comment, key } : undefined;
}

function ifTonight(digest: PostedDigest | undefined, run: RunContext): PostedDigest | undefined {
  return digest?.key.key === tonightsKey(run) ? digest : undefined;
}

function tonightsKey({ config, now }: RunContext): string {
  return digestKey(nightOf(now(), config.schedule).id);
}
