import type { Snapshot } from "../../model/snapshot.ts";
import type { Hold, Plan, Task } from "../../model/task.ts";
import { isPassing } from "../digest/render-digest.ts";
import { planQuestions } from "../merge-order/plan-open-pulls.ts";
import type { Question } from "../merge-order/review.ts";
import type { Board, BoardEntry } from "./render-board.ts";

export interface Activity extends Plan {
  running: readonly Task[];
}

type About = { repo: string; isPrivate: boolean };

/** What all the boards show between them. */
export interface WholeBoard {
  running: (BoardEntry & About)[];
  queue: (BoardEntry & About)[];
  holds: Hold[];
  questions: Question[];
}

export function planWholeBoard(snapshot: Snapshot, { running, queue, holds }: Activity): WholeBoard {
  const active = running.map(entryOf);
  const questions = planQuestions(snapshot, holds);
  const nameOf = ({ repo, number }: Pick<Hold, "repo" | "number">): string => `${repo}#${number}`;
  const gated = holds.filter(({ reason }) => reason === "gate");
  const [notNext, asked] = [new Set([...active, ...gated].map(nameOf)), new Set(questions.map(nameOf))];
  return {
    running: active,
    queue: queue.map(entryOf).filter((entry) => !notNext.has(nameOf(entry))),
    holds: holds.filter((hold) => !isPassing(hold) && !asked.has(nameOf(hold))),
    questions,
  };
}

/** What one log's board shows: only what `belongs` lets in. */
export function planBoard(whole: WholeBoard, belongs: (about: About) => boolean): Omit<Board, "usage"> {
  return {
    running: whole.running.filter(belongs),
    queue: whole.queue.filter(belongs),
    holds: whole.holds
      .filter(belongs)
      .sort((a, b) => a.repo.localeCompare(b.repo) || (a.number ?? 0) - (b.number ?? 0)),
    questions: whole.questions.filter(belongs),
  };
}

function entryOf(task: Task): BoardEntry & About {
  const { place, number, title, url } = task;
  return { repo: place.repo.name, isPrivate: place.repo.isPrivate, number, title, url, detail: causeOf(task) };
}

function causeOf(task: Task): string {
  switch (task.kind) {
    case "implement":
      return task.release ? "answered" : "new issue";
    case "revise": {
      const { items, conflict, failures } = task.feedback;
      return [items.length > 0 && "comments", conflict && "conflict", failures.length > 0 && "red CI"]
        .filter(Boolean)
        .join(", ");
    }
    case "relabel":
      return "labels to mend";
    case "resume":
      return "unfinished job";
  }
}
