import { withUnnamed } from "../../config/config.ts";
import { wallClock } from "../../config/wall-clock.ts";
import { RateLimitError } from "../../github/errors.ts";
import { offerLabel } from "../../github/labels.ts";
import { updateIssue } from "../../github/own-issues.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Sources } from "../../observe/observe.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { parseKey, renderPost } from "../../posts/post.ts";
import type { RunOptions } from "../../run/build-plan.ts";
import { PAUSED_LABEL } from "../../run/pause.ts";
import { readRecord, writeRecord } from "../../store/records.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { withholdSecrets } from "../../system/secret-text.ts";
import { describeError } from "../../system/user-error.ts";
import { paragraphs } from "../../text/escape.ts";
import { readNightUsage, renderUsageLine } from "../../usage/summary.ts";
import { findHome } from "../digest/post-digest.ts";
import { findLogIssue, INTRODUCTION, LOG_KEY, readLogId } from "../log/log-issue.ts";
import { type LogPlace, listLogPlaces, logFor, planShownHolds } from "../log/plan-logs.ts";
import { type Activity, planBoard, planWholeBoard, type WholeBoard } from "./plan-board.ts";
import { type Board, renderBoard } from "./render-board.ts";

const SHOWN = "boards";
const LAST_WHOLE = "boards-content";
const HOW_TO_PAUSE = "To pause ralph, add the `paused` label here.";

/** Keeps the body of each log issue in step with one run. The work never waits on its failure. */
export class Boards {
  readonly #sources: Sources;
  readonly #options: Pick<RunOptions, "log" | "secrets">;
  #turn: Promise<void> = Promise.resolve();

  constructor(sources: Sources, options: Pick<RunOptions, "log" | "secrets">) {
    this.#sources = sources;
    this.#options = options;
  }

  /** One at a time, so that jobs which start together cannot leave the older board standing. */
  show(snapshot: Snapshot, activity: Activity): Promise<void> {
    this.#turn = this.#turn
      .then(() => this.#showAll(snapshot, activity))
      .catch((error: unknown) => {
        if (error instanceof RateLimitError) throw error;
        this.#options.log.warn(`The board could not be brought up to date. ${describeError(error)}`);
      });
    return this.#turn;
  }

  async #showAll(snapshot: Snapshot, activity: Activity): Promise<void> {
    const { config, store } = this.#sources;
    const places = snapshot.repos;
    // A log whose repo has been made public must lose what it shows of the private ones.
    const logs = places.map(({ repo }) => `${readLogId(store, repo.id)} ${repo.isPrivate}`);
    const earlier = config.unnamed.length > 0 ? readRecord<WholeBoard>(store, LAST_WHOLE) : null;
    // A job that a killed run left on the board is not running now.
    const whole = withUnnamed(planWholeBoard(snapshot, activity), earlier && { ...earlier, running: [] }, config);
    const everything = renderBoard({ ...planBoard(whole, () => true), usage: null });
    const state = fingerprint(`${logs} ${everything}`, 10);
    if (readRecord<string>(store, SHOWN) === state) return;
    const home = await findHome(this.#sources, snapshot);
    if (!home) return;
    const holds = planShownHolds(whole.holds, home, places);
    for (const place of listLogPlaces(home, places)) {
      const board = planBoard({ ...whole, holds }, (about) => logFor(about, home, places) === place);
      await this.#ensureBoard(place, board, place === home);
    }
    writeRecord(store, LAST_WHOLE, whole);
    writeRecord(store, SHOWN, state);
  }

  async #ensureBoard(place: LogPlace, board: Omit<Board, "usage">, isHome: boolean): Promise<void> {
    const { config, connections, store, now } = this.#sources;
    // Usage moves only with a job, which changes the rest too. The turn of a night is no reason to write.
    const content = fingerprint(renderBoard({ ...board, usage: null }), 10);
    const [record, state] = [`board:${place.repo.id}`, `${readLogId(store, place.repo.id)} ${content}`];
    if (readRecord<string>(store, record) === state) return;
    const { github } = connections(place.config.name);
    const log = await findLogIssue({ github, place }, store);
    const shown = log && parseKey(log, place.viewer)?.held;
    if (log && shown !== content) {
      if (!shown && isHome) await offerLabel(github, place.repo.name, PAUSED_LABEL);
      const night = nightOf(now(), config.schedule);
      const usage = renderUsageLine(readNightUsage(store, night, config.usage, config.agent.billing));
      const changed = new Date(wallClock(now(), config.schedule.timezone))
        .toUTCString()
        .replace(/ \d{4} (.{5}).*/, " $1");
      const footer = [`Last changed ${changed}.`, isHome && HOW_TO_PAUSE, INTRODUCTION].filter(Boolean).join(" ");
      const text = paragraphs(renderBoard({ ...board, usage }), `<sub>${footer}</sub>`);
      const body = renderPost({ key: LOG_KEY, held: content }, withholdSecrets(text, this.#options.secrets));
      await updateIssue(github, place.repo.name, log.number, { body });
    }
    writeRecord(store, record, state);
  }
}
