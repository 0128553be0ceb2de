import { type Hold, isBrief } from "../../model/hold.ts";
import type { RepoSnapshot, Snapshot } from "../../model/snapshot.ts";
import { listChains, numbersOf } from "../../model/stack.ts";
import { isChore, type Plan, type Task } from "../../model/task.ts";
import { listOpenLowers } from "../../plan/plan-lowers.ts";
import { renderChoices } from "../../posts/render-choices.ts";
import { renderNumbers } from "../../posts/stack-note.ts";
import { planQuestions } from "../merge-order/plan-open-pulls.ts";
import type { Board, BoardEntry } from "./render-board.ts";

export interface QueueState extends Plan {
  running: readonly Task[];
}

/** What all the boards show between them. */
export function planWholeBoard(snapshot: Snapshot, { running, queue, holds }: QueueState): Board {
  const active = running.map(entryOf);
  const questions = planQuestions(snapshot, holds);
  const nameOf = ({ repo, number }: Pick<Hold, "repo" | "number">): string => `${repo}#${number}`;
  const gated = holds.filter(({ reason }) => reason === "gate");
  const [notNext, asked] = [new Set([...active, ...gated].map(nameOf)), new Set(questions.map(nameOf))];
  const busy = new Set([...active, ...queue.map(entryOf), ...holds.filter((hold) => !isBrief(hold))].map(nameOf));
  return {
    running: active,
    queue: queue.map(entryOf).filter((entry) => !notNext.has(nameOf(entry))),
    holds: holds.filter((hold) => !isBrief(hold) && !asked.has(nameOf(hold))),
    questions,
    reviews: snapshot.repos.flatMap((repo) => planReviews(repo, busy)),
  };
}

/** A pull request in `busy` is listed elsewhere on the board. A chain is shown whole if any member can be reviewed. */
function planReviews(repo: RepoSnapshot, busy: ReadonlySet<string>): Board["reviews"] {
  const pulls = repo.pulls.map((pull) => ({ ...pull, below: numbersOf(listOpenLowers(pull, repo)) }));
  const waits = ({ number, isDraft, autoMerge, isInMergeQueue, below }: (typeof pulls)[number]): boolean =>
    !busy.has(`${repo.name}#${number}`) && !autoMerge && !isInMergeQueue && (!isDraft || below.length > 0);
  return listChains(pulls)
    .filter((chain) => chain.some(waits))
    .map((chain) => ({
      repo: repo.name,
      isPrivate: repo.isPrivate,
      pulls: chain.map(({ number, title, url }) => ({ number, title, url })),
    }));
}

/** What one log's board shows: only what `belongs` lets in. */
export function planBoard(whole: Board, belongs: (about: { repo: string; isPrivate: boolean }) => boolean): Board {
  return {
    running: whole.running.filter(belongs),
    queue: whole.queue.filter(belongs),
    holds: whole.holds
      .filter(belongs)
      .sort((a, b) => a.repo.localeCompare(b.repo) || (a.number ?? 0) - (b.number ?? 0)),
    questions: whole.questions.filter(belongs),
    reviews: whole.reviews.filter(belongs),
  };
}

function entryOf(task: Task): BoardEntry {
  const { repo, number, title, url } = task;
  const detail = [causeOf(task), ...(isChore(task) ? [] : renderChoices(task.choices))].join(", ");
  return { repo: repo.name, isPrivate: repo.isPrivate, number, title, url, detail };
}

function causeOf(task: Task): string {
  switch (task.kind) {
    case "implement":
      if (task.buildsOn) return `on ${renderNumbers(numbersOf(task.buildsOn), task.repo.name)}`;
      return task.release ? "answered" : "new issue";
    case "revise": {
      const { items, conflict, failures } = task.feedback;
      const merge = conflict?.follows ? "a change below it" : "conflict";
      return [items.length > 0 && "comments", conflict && merge, failures.length > 0 && "red CI"]
        .filter(Boolean)
        .join(", ");
    }
    case "relabel":
    case "unpark":
      return "labels to mend";
    case "split":
      return "parts to file";
    case "end-split":
      return "its parts are closed";
    case "replace":
      return "its pull request to close";
    case "contained":
      return "merged before those below it";
    case "resume":
      return "unfinished job";
  }
}
