import * as z from "zod";
import { keepSkippedRepos } from "../../config/config.ts";
import { wallClock } from "../../config/wall-clock.ts";
import { RateLimitError } from "../../github/errors.ts";
import { offerLabel } from "../../github/labels.ts";
import { updateIssue } from "../../github/own-issues.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { githubOf, type RunContext } from "../../observe/context.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { StoredRecord } from "../../store/records.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { withholdSecrets } from "../../system/secrets.ts";
import { describeError } from "../../system/user-error.ts";
import { withoutBacklinks } from "../../text/backlinks.ts";
import { paragraphs } from "../../text/escape.ts";
import { readNightUsage, renderUsageLine } from "../../usage/summary.ts";
import { findLogIssue, loadMainLogRepo, logIssueId } from "../log/log-issue.ts";
import { INTRODUCTION, parseLogBody } from "../log/parse-log-body.ts";
import { type LogRepo, listLogRepos, logFor, planShownHolds } from "../log/plan-logs.ts";
import { renderLogBody } from "../log/render-log-body.ts";
import { planBoard, planWholeBoard, type QueueState } from "./plan-board.ts";
import { type Board, boardSchema, renderBoard } from "./render-board.ts";
import { renderHelp } from "./render-help.ts";

export const PAUSED_LABEL = { name: "paused", color: "6e7781", description: "On ralph's log issue: start no new job" };
const HOW_TO_PAUSE = "To pause ralph, add the `paused` label here.";

// Fingerprints of what was last written, so that an unchanged board costs no request: of all boards, and by repo id.
const shownEverywhere = new StoredRecord("boards", "cache", z.string());
const shownInRepo = new StoredRecord("board", "cache", z.string());
/** For a run that covers only some of the repos. */
const lastWhole = new StoredRecord("boards-content", "cache", boardSchema);

/** Keeps the body of each log issue in step with one run. The work never waits on its failure. */
export class Boards {
  readonly #run: RunContext;
  #turn: Promise<void> = Promise.resolve();

  constructor(run: RunContext) {
    this.#run = run;
  }

  /** One at a time, so that jobs which start together cannot leave the older board standing. */
  show(snapshot: Snapshot, state: QueueState): Promise<void> {
    this.#turn = this.#turn
      .then(() => ensureBoards(this.#run, snapshot, state))
      .catch((error: unknown) => {
        if (error instanceof RateLimitError) throw error;
        this.#run.log.warn(`The board could not be brought up to date. ${describeError(error)}`);
      });
    return this.#turn;
  }
}

async function ensureBoards(run: RunContext, snapshot: Snapshot, state: QueueState): Promise<void> {
  const { config, store } = run;
  const { repos } = snapshot;
  // A log whose repo has been made public must lose what it shows of the private ones.
  const logs = repos.map(({ id, isPrivate }) => `${logIssueId.of(id).read(store)} ${isPrivate}`);
  const earlier = config.skippedRepos.length > 0 ? lastWhole.read(store) : null;
  // A job that a killed run left on the board is not running now.
  const whole = keepSkippedRepos(planWholeBoard(snapshot, state), earlier && { ...earlier, running: [] }, config);
  const shown = fingerprint(`${logs} ${renderBoard(planBoard(whole, () => true))}`, 10);
  if (shownEverywhere.read(store) === shown) return;
  const mainRepo = await loadMainLogRepo(run, snapshot);
  if (!mainRepo) return;
  const holds = planShownHolds(whole.holds, mainRepo, repos);
  for (const repo of listLogRepos(mainRepo, repos)) {
    const board = planBoard({ ...whole, holds }, (about) => logFor(about, mainRepo, repos) === repo);
    await ensureBoard(run, repo, board, repo === mainRepo);
  }
  lastWhole.write(store, whole);
  shownEverywhere.write(store, shown);
}

async function ensureBoard(run: RunContext, repo: LogRepo, board: Board, isMain: boolean): Promise<void> {
  const { config, store, now } = run;
  const github = githubOf(run, repo);
  // Usage moves only with a job, which changes the rest too. The turn of a night is no reason to write.
  const content = fingerprint(renderBoard(board), 10);
  const state = `${logIssueId.of(repo.id).read(store)} ${content}`;
  if (shownInRepo.of(repo.id).read(store) === state) return;
  const log = await findLogIssue(run, repo);
  const earlier = log && parseLogBody(log, repo.viewer);
  const shown = earlier?.key.held;
  if (log && earlier && shown !== content) {
    if (!shown && isMain) await offerLabel(github, repo.name, PAUSED_LABEL);
    const usage = renderUsageLine(
      readNightUsage(store, nightOf(now(), config.schedule), config.usage, config.agent.billing),
    );
    const changed = new Date(wallClock(now(), config.schedule.timezone))
      .toUTCString()
      .replace(/ \d{4} (.{5}).*/, " $1");
    const footer = [`Last changed ${changed}.`, isMain && HOW_TO_PAUSE, INTRODUCTION].filter(Boolean).join(" ");
    const help = renderHelp(config, log.url.replace(/\/issues\/\d+$/, ""));
    const body = renderLogBody(
      earlier,
      content,
      paragraphs(withholdSecrets(withoutBacklinks(renderBoard({ ...board, usage }), repo.url), run.secrets), help),
      footer,
    );
    await updateIssue(github, repo.name, log.number, { body });
  }
  shownInRepo.of(repo.id).write(store, state);
}
