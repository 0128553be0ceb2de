import { count, escapeMarkup, renderName } from "../text/plain-text.ts";
import type { State } from "./read-state.ts";
import { type Mode, modeOf, renderHeadline, renderSpan, silenceOf } from "./render-state.ts";

/** The line that Waybar and Omarchy read. `text` and `tooltip` are Pango markup. */
interface Bar {
  text: string;
  tooltip: string;
  class: string[];
  /** Of the week's usage. */
  percentage: number;
}

const ICONS: Record<Mode, string> = { running: "▶", paused: "⏸", error: "⚠", gated: "⏳", idle: "○" };

export function renderBar(state: State): Bar {
  const { now, running, pause, poll, reading } = state;
  const mode = modeOf(state);
  const { queued = 0, questions = 0, attention = 0 } = poll ?? {};
  const subject = running.length > 1 ? `${running.length} jobs` : running[0] ? `#${running[0].number}` : "ralph";
  const isFinishing = mode === "running" && pause !== null;
  const isOverdue = mode !== "paused" && silenceOf(state) !== null;
  const week = reading && now < (reading.week.resetsAt ?? Infinity) ? Math.round(reading.week.percent) : null;
  const tooltip = [
    renderHeadline(state),
    ...running.flatMap((job) => [renderName(job), `  ${job.doing}`]),
    poll && `${Math.max(0, queued - running.length)} queued, ${count(questions, "question")}, ${attention} to look at`,
    week !== null && `Week's usage: ${week}%`,
    poll && `Last poll: ${renderSpan(now - poll.at)} ago`,
  ];
  return {
    text: [
      isOverdue ? ICONS.error : ICONS[mode],
      subject,
      isFinishing && ICONS.paused,
      questions > 0 && `❓${questions}`,
    ]
      .filter(Boolean)
      .join(" "),
    tooltip: escapeMarkup(tooltip.filter(Boolean).join("\n")),
    // Omarchy knows only the class `active`.
    class: [
      mode,
      mode === "running" && "active",
      isFinishing && "paused",
      questions > 0 && "questions",
      isOverdue && "overdue",
    ].filter((name) => name !== false),
    percentage: Math.min(100, week ?? 0),
  };
}

/** A bar shows nothing at all for a command that fails. */
export function renderBrokenBar(message: string): Bar {
  return { text: `${ICONS.error} ralph`, tooltip: escapeMarkup(message), class: ["error"], percentage: 0 };
}
