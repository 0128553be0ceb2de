import { render } from "ink";
import type { ReactElement } from "react";
import type { Emit } from "../core/events.ts";
import { type Detail, renderLines } from "../output/render-lines.ts";
import { App, type AppProps } from "./app.tsx";
import { EMPTY_VIEW, planView } from "./plan-view.ts";
import { Colour } from "./theme.tsx";

export interface Screen {
  emit: Emit;
  /** Gives the terminal back as it was, and prints the warnings, which would go with the screen. Safe to repeat. */
  close(): void;
}

interface ScreenOptions extends Pick<AppProps, "controls" | "interrupt" | "now"> {
  splash: boolean;
  colour: boolean;
  detail: Detail;
}

const ENTER_ALTERNATE_SCREEN = "\u001b[?1049h\u001b[H";
const LEAVE_ALTERNATE_SCREEN = "\u001b[?1049l\u001b[?25h";
const SPLASH_MS = 1000;
const FRAME_MS = 50;
const WARNINGS_KEPT = 20;

/** Takes over the terminal and draws a loop's events. The loop runs on behind the splash. */
export function openScreen({ splash, colour, detail, ...props }: ScreenOptions): Screen {
  const splashUntil = splash ? props.now() + SPLASH_MS : 0;
  let view = EMPTY_VIEW;
  let warnings: string[] = [];
  let frame: NodeJS.Timeout | undefined;
  let open = true;
  const element = (): ReactElement => (
    <Colour value={colour}>
      <App {...props} view={view} splashUntil={splashUntil} />
    </Colour>
  );
  process.stdout.write(ENTER_ALTERNATE_SCREEN);
  const ink = render(element(), { exitOnCtrlC: false, patchConsole: false });
  const close = (): void => {
    if (!open) return;
    open = false;
    clearTimeout(frame);
    ink.unmount();
    process.stdout.write(LEAVE_ALTERNATE_SCREEN);
    process.stderr.write(warnings.join(""));
  };
  process.once("exit", close);
  const draw = (): void => {
    frame = undefined;
    ink.rerender(element());
  };
  return {
    close,
    emit(event) {
      if (!open) return;
      view = planView(view, event, detail);
      if (event.kind === "warning") {
        warnings = [...warnings, ...renderLines(event, detail).map(({ text }) => `${text}\n`)].slice(-WARNINGS_KEPT);
      }
      // However fast the agent prints, layout runs only this often.
      frame ??= setTimeout(draw, FRAME_MS);
    },
  };
}
