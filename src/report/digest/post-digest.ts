import { withUnnamed } from "../../config/config.ts";
import { sameName } from "../../config/repo-name.ts";
import { createComment, updateComment } from "../../github/comments.ts";
import { findLastComment } from "../../github/own-issues.ts";
import { pollRepos } from "../../github/poll.ts";
import type { Comment } from "../../github/shapes.ts";
import type { NightEvent } from "../../model/event.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Hold } from "../../model/task.ts";
import type { Sources } from "../../observe/observe.ts";
import { readApprover, renderMention } from "../../posts/mention.ts";
import { parseKey } from "../../posts/post.ts";
import type { Store } from "../../store/database.ts";
import { listUntoldEvents, markTold } from "../../store/events.ts";
import { readRecord, writeRecord } from "../../store/records.ts";
import { withholdSecrets } from "../../system/secret-text.ts";
import type { Secrets } from "../../system/secrets.ts";
import { UserError } from "../../system/user-error.ts";
import type { NightSpan } from "../../usage/plan-gate.ts";
import { readNightUsage, renderUsageLine } from "../../usage/summary.ts";
import { ensureLogIssue, type LogDestination } from "../log/log-issue.ts";
import { type LogPlace, listLogPlaces, logFor, planHome, planShownHolds } from "../log/plan-logs.ts";
import type { Review } from "../merge-order/review.ts";
import { type Digest, digestKey, hasEntry, heldFingerprint, renderDigest } from "./render-digest.ts";

export interface RunReport {
  snapshot: Snapshot;
  holds: Hold[];
  night: NightSpan;
  ending: string;
  /** Asked only when there is news, as it takes git and may run `verify`. */
  readReview(): Promise<Review>;
}

const HOME = "log-home";
const TOLD_HOLDS = "told-holds";
const TOLD_REVIEW = "told-review";

/** Brings tonight's comment up to date on each log that has news. Returns the comments' addresses. */
export async function postDigests(
  sources: Sources,
  { snapshot, holds: polled, night, ending, readReview }: RunReport,
  secrets: Secrets,
): Promise<string[]> {
  const { config, store, connections } = sources;
  const told = readToldHolds(store);
  const events = listUntoldEvents<NightEvent>(store, "digested");
  const { holds } = withUnnamed({ holds: polled }, { holds: told }, config);
  if (events.length === 0 && heldFingerprint(holds) === heldFingerprint(told)) return [];
  const home = await findHome(sources, snapshot);
  if (!home) return [];

  const places = snapshot.repos;
  const shownHolds = planShownHolds(holds, home, places);
  const usage = renderUsageLine(readNightUsage(store, night, config.usage, config.agent.billing));
  const urls: string[] = [];
  const review = withUnnamed(await readReview(), readRecord<Review>(store, TOLD_REVIEW), config);
  const { questions, repos, failures } = review;
  for (const place of listLogPlaces(home, places)) {
    const belongs = (about: { repo: string; isPrivate: boolean }): boolean => logFor(about, home, places) === place;
    const covered = places.filter(({ repo }) => belongs({ ...repo, repo: repo.name }));
    const unconfined = covered.filter((it) => it.config.sandbox.mode === "off");
    const approvers = covered.map(({ repo }) => readApprover(store, repo.id));
    const digest = {
      ...{ night: night.id, ending, usage },
      events: events.filter(({ event }) => belongs(event)),
      holds: shownHolds.filter(belongs),
      review: {
        questions: questions.filter(belongs),
        repos: repos.filter(belongs),
        failures: failures.filter(belongs),
      },
      unconfined: unconfined.map(({ repo }) => repo.name),
      mention: renderMention(approvers, place.viewer),
    };
    const url = await postIfNews({ github: connections(place.config.name).github, place }, digest, sources, secrets);
    if (url) urls.push(url);
  }
  writeRecord(store, TOLD_HOLDS, holds);
  writeRecord(store, TOLD_REVIEW, review);
  return urls;
}

/** What was held when the last digest was written. */
export function readToldHolds(store: Store): Hold[] {
  return readRecord<Hold[]>(store, TOLD_HOLDS) ?? [];
}

/** Undefined while the log's repo cannot be read: a passing failure must not start a second log elsewhere. */
export async function findHome(
  { config, store, connections }: Sources,
  { repos, troubles }: Snapshot,
): Promise<LogPlace | undefined> {
  const usual = config.digest.repo ?? readRecord<string>(store, HOME) ?? "";
  const name = config.digest.repo ?? config.unnamed.find((it) => sameName(it, usual));
  if (troubles.some(({ repo, reason }) => reason === "repo-unreadable" && sameName(repo, usual))) return undefined;
  let configured: LogPlace | undefined = repos.find(
    (it) => name && (sameName(it.config.name, name) || sameName(it.repo.name, name)),
  );
  if (name && !configured) {
    const [poll] = await pollRepos(connections(name).github, [{ name, labels: config.labels }]);
    if (poll?.kind === "failed") throw poll.error;
    if (poll?.kind !== "listed") {
      throw new UserError(`The log is to be in ${name}, which does not exist or is hidden from the token.`, {
        hint: "Correct digest.repo in the config.",
      });
    }
    configured = { ...poll, config: { name } };
  }
  const home = planHome(repos, configured);
  if (home && home.config.name !== usual) writeRecord(store, HOME, home.config.name);
  return home;
}

async function postIfNews(
  to: LogDestination,
  digest: Omit<Digest, "previous">,
  { config, store }: Sources,
  secrets: Secrets,
): Promise<string | null> {
  const { github, place } = to;
  const record = `held:${place.repo.id}`;
  const held = heldFingerprint(digest.holds);
  if (digest.events.length === 0 && held === (readRecord<string>(store, record) ?? heldFingerprint([]))) return null;

  const log = await ensureLogIssue(to, config.digest.title, store);
  const keyOf = (comment: Comment | undefined): ReturnType<typeof parseKey> =>
    comment ? parseKey(comment, place.viewer) : null;
  const findLast = (): Promise<Comment | undefined> =>
    findLastComment(github, log.id, (comment) => keyOf(comment)?.key.startsWith(digestKey("")) === true);
  const ifTonight = (comment: Comment | undefined): Comment | undefined =>
    keyOf(comment)?.key === digestKey(digest.night) ? comment : undefined;
  const last = await findLast();
  const tonight = ifTonight(last);
  // An earlier night's digest may have been posted just before a crash.
  const told = digest.events.map(({ key }) => key).filter((key) => last && !tonight && hasEntry(last.body, key));
  markTold(store, "digested", told);
  const events = digest.events.filter(({ key }) => !told.includes(key));
  const body = withholdSecrets(renderDigest({ ...digest, events, previous: tonight?.body ?? "" }), secrets);
  let url: string | null = null;
  // A database that was lost does not make old news new.
  if (events.length > 0 || keyOf(last)?.held !== held) {
    const create = (): Promise<{ url: string }> => createComment(github, place.repo.name, log.number, body);
    const posted = tonight
      ? updateComment(github, place.repo.name, tonight.fullDatabaseId, body)
      : github.createOnce(create, async () => ifTonight(await findLast()));
    url = (await posted).url;
  }
  markTold(
    store,
    "digested",
    events.map(({ key }) => key),
  );
  writeRecord(store, record, held);
  return url;
}
