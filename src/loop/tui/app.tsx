import { Box, useInput, useStdout } from "ink";
import { type ReactElement, useEffect, useReducer, useRef } from "react";
import type { Controls } from "../core/controls.ts";
import { Footer, Header, Preview, Splash, Stories, Times } from "./panels.tsx";
import { planKey } from "./plan-key.ts";
import type { View } from "./plan-view.ts";

export interface AppProps {
  view: View;
  controls: Controls;
  /** Ctrl+C: the first stops the loop, and the second ends the process. */
  interrupt(): void;
  now(): number;
  splashUntil: number;
}

const TICK_MS = 500;

export function App({ view, controls, interrupt, now, splashUntil }: AppProps): ReactElement {
  const { stdout } = useStdout();
  const [, redraw] = useReducer((frames: number) => frames + 1, 0);
  // Not state: several keys can arrive between two frames.
  const draft = useRef<string | null>(null);
  const pressed = useRef(false);

  useEffect(() => {
    const timer = setInterval(redraw, TICK_MS);
    stdout.on("resize", redraw);
    return () => {
      clearInterval(timer);
      stdout.off("resize", redraw);
    };
  }, [stdout]);

  useInput((input, key) => {
    const action = planKey(input, key, view.phase, draft.current);
    pressed.current = true;
    if (action.kind === "interrupt") for (let press = 0; press < action.presses; press++) interrupt();
    if (action.kind === "quit") controls.quit();
    if (action.kind === "toggle-pause") controls.togglePause();
    if (action.kind === "edit") draft.current = action.draft;
    if (action.kind === "resume") {
      draft.current = null;
      controls.resume(action.answer);
    }
    redraw();
  });

  const [columns, rows] = [stdout.columns || 80, stdout.rows || 24];
  const isSplash = now() < splashUntil && !pressed.current && view.phase.kind !== "asking";
  // One row short: Ink wipes the scrollback whenever a frame fills the screen.
  return (
    <Box flexDirection="column" width={columns} height={Math.max(1, rows - 1)} overflow="hidden">
      {isSplash ? (
        <Splash />
      ) : (
        <>
          <Header view={view} now={now()} />
          <Stories stories={view.stories} room={Math.floor(rows / 6)} />
          <Preview lines={view.preview} />
          <Times times={view.times} columns={columns} />
          <Footer
            phase={view.phase}
            pauseWanted={controls.pauseWanted}
            stopping={controls.signal.aborted}
            draft={draft.current}
            now={now()}
            room={columns * Math.floor(rows / 4)}
          />
        </>
      )}
    </Box>
  );
}
