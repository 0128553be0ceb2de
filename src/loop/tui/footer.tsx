import { Box, Text } from "ink";
import type { ReactElement } from "react";
import { oneLine, truncate } from "../../text/plain-text.ts";
import { QUESTION_TITLES } from "../output/alerts.ts";
import { renderClock } from "../output/render-figures.ts";
import type { Tone } from "../output/render-lines.ts";
import type { Phase } from "./plan-view.ts";
import { Toned } from "./theme.tsx";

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
