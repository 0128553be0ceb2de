import { styleText } from "node:util";
import type { Emit } from "../core/events.ts";
import { type Detail, renderLines, type Tone } from "./render-lines.ts";

const STYLES: Record<Exclude<Tone, "plain">, Parameters<typeof styleText>[0]> = {
  heading: "bold",
  tool: "cyan",
  faint: "dim",
  good: "green",
  warning: "yellow",
  bad: "red",
};

/** Shows a loop as plain lines. */
export function headlessOutput(write: (text: string) => void, detail: Detail, colour: boolean): Emit {
  return (event) => {
    const shown = renderLines(event, detail).map(({ tone, text }) =>
      colour && tone !== "plain" ? styleText(STYLES[tone], text) : text,
    );
    if (shown.length > 0) write(`${shown.join("\n")}\n`);
  };
}
