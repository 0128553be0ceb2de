import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { dollars, oneLine, truncate } from "../../text/plain-text.ts";
import type { Story } from "../core/task.ts";
import { QUESTION_TITLES } from "../output/outputs.ts";
import { renderClock, renderDelta, renderDuration } from "../output/render-figures.ts";
import { STORY_MARKS, type Tone } from "../output/render-lines.ts";
import type { Phase, View } from "./plan-view.ts";
import { Toned } from "./theme.tsx";

const LOGO = ["┬─┐┌─┐┬  ┌─┐┬ ┬", "├┬┘├─┤│  ├─┘├─┤", "┴└─┴ ┴┴─┘┴  ┴ ┴"].join("\n");
const STORY_TONES: Record<Story["state"], Tone> = { done: "good", current: "heading", open: "faint" };
const TIME_COLUMNS = 21;

export function Splash(): ReactElement {
  return (
    <Box flexGrow={1} flexDirection="column" alignItems="center" justifyContent="center" gap={1}>
      <Toned tone="warning" wrap="wrap">
        {LOGO}
      </Toned>
      <Toned tone="faint">The same prompt, a fresh context, until it is done.</Toned>
    </Box>
  );
}

export function Header({ view, now }: { view: View; now: number }): ReactElement {
  const { setting, startedAt, iteration, costUsd, usage } = view;
  const figures = [
    `Iteration ${iteration}/${setting?.maxIterations ?? "∞"}`,
    renderClock(now - (startedAt ?? now)),
    dollars(costUsd) + (setting?.budgetUsd ? ` of ${dollars(setting.budgetUsd)}` : ""),
    usage ? `week ${Math.round(usage.week)}%` : "usage unknown",
    typeof usage?.fiveHour === "number" && `5-hour ${Math.round(usage.fiveHour)}%`,
  ];
  const about = [setting?.model, setting?.sandbox, oneLine(setting?.label.slice(0, 500) ?? "")];
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Text wrap="truncate-end">
        <Toned tone="warning">ralph</Toned> <Toned tone="faint">{about.filter(Boolean).join(" · ")}</Toned>
      </Text>
      <Toned tone="heading">{figures.filter(Boolean).join(" · ")}</Toned>
    </Box>
  );
}

/** As many as fit, around the one that comes next. */
export function Stories({ stories, room }: { stories: Story[]; room: number }): ReactElement | null {
  if (stories.length === 0) return null;
  const done = stories.filter(({ state }) => state === "done").length;
  const filled = Math.floor((20 * done) / stories.length);
  const current = stories.findIndex(({ state }) => state === "current");
  const first = Math.max(0, Math.min(current < 0 ? Infinity : current - 1, stories.length - room));
  const shown = stories.map((story, place) => ({ ...story, place })).slice(first, first + room);
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Text wrap="truncate-end">
        Stories {done}/{stories.length} <Toned tone="good">{"█".repeat(filled)}</Toned>
        <Toned tone="faint">{"░".repeat(20 - filled)}</Toned>
      </Text>
      {shown.map(({ id, title, state, place }) => (
        <Toned key={place} tone={STORY_TONES[state]}>
          {` ${STORY_MARKS[state]} ${oneLine(`${id} ${title}`)}`}
        </Toned>
      ))}
    </Box>
  );
}

/** Takes the room that is left, and loses its oldest lines at the top. */
export function Preview({ lines }: { lines: View["preview"] }): ReactElement {
  return (
    <Box flexGrow={1} flexBasis={0} borderStyle="single" borderLeft={false} borderRight={false} overflow="hidden">
      <Box width="100%" flexDirection="column" justifyContent="flex-end">
        {lines.map(({ key, tone, text }) => (
          <Box key={key} flexShrink={0}>
            <Toned tone={tone} wrap={tone === "tool" || tone === "faint" ? "truncate-end" : "wrap"}>
              {text}
            </Toned>
          </Box>
        ))}
        <Box flexGrow={1} />
      </Box>
    </Box>
  );
}

export function Times({ times, columns }: { times: View["times"]; columns: number }): ReactElement {
  const all = times.map((time, index) => ({ ...time, delta: renderDelta(time.duration, times[index - 1]?.duration) }));
  const shown = all.slice(-Math.max(1, Math.round(columns / TIME_COLUMNS)));
  return (
    <Box flexShrink={0} height={1}>
      <Text wrap="truncate-start">
        {shown.map(({ number, duration, delta }, index) => (
          <Text key={number}>
            <Toned tone="faint">{`${index > 0 ? "  " : ""}#${number}`}</Toned> {renderDuration(duration)}
            {delta && <Toned tone={delta.startsWith("▲") ? "bad" : "good"}> {delta}</Toned>}
          </Text>
        ))}
      </Text>
    </Box>
  );
}

interface FooterProps {
  phase: Phase;
  pauseWanted: boolean;
  stopping: boolean;
  draft: string | null;
  now: number;
  /** How many characters of a question fit. */
  room: number;
}

export function Footer(props: FooterProps): ReactElement {
  const { tone, status, keys } = describe(props);
  return (
    <Box flexDirection="column" flexShrink={0}>
      <Toned tone={tone} wrap="wrap">
        {status}
      </Toned>
      {props.draft !== null && !props.stopping && <Text wrap="truncate-start">{`> ${props.draft}█`}</Text>}
      <Toned tone="faint">{keys}</Toned>
    </Box>
  );
}

function describe(props: FooterProps): { tone: Tone; status: string; keys: string } {
  const { phase, pauseWanted, stopping, draft, now, room } = props;
  if (stopping) return { tone: "warning", status: "Stopping the agent…", keys: "Ctrl+C force quit" };
  const pause = pauseWanted ? "p keep going" : "p pause";
  const busy = (status: string): ReturnType<typeof describe> => ({
    tone: pauseWanted ? "warning" : "good",
    status: pauseWanted ? `${status} · pausing after this iteration` : status,
    keys: `${pause} · q quit`,
  });
  switch (phase.kind) {
    case "starting":
      return busy("Starting");
    case "working":
      return busy(`Working ${renderClock(now - phase.since)}`);
    case "verifying":
      return busy("Verifying");
    case "paused":
      return { tone: "warning", status: "Paused", keys: "p resume · q quit" };
    case "waiting": {
      const status = `${phase.reason} ${pauseWanted ? "Pausing" : "Resuming"} in ${renderClock(phase.until - now)}`;
      return { tone: "warning", status, keys: `r check now · ${pause} · q quit` };
    }
    case "asking": {
      const { kind, text } = phase.question;
      const status = `${QUESTION_TITLES[kind]}: ${truncate(oneLine(text), room)}`;
      if (kind === "usage") return { tone: "warning", status, keys: "r go on regardless · q quit" };
      const keys = draft === null ? "Enter type an answer · r resume without one · q quit" : "Enter send · Esc cancel";
      return { tone: kind === "blocked" ? "bad" : "warning", status, keys };
    }
  }
}
