import { Text, type TextProps } from "ink";
import { createContext, type ReactElement, type ReactNode, use } from "react";
import type { Tone } from "../output/render-lines.ts";

/** Ink does not look at NO_COLOR. */
export const Colour = createContext(true);

const STYLES: Record<Tone, TextProps> = {
  plain: {},
  heading: { bold: true },
  tool: { color: "cyan" },
  faint: { dimColor: true },
  good: { color: "green" },
  warning: { color: "yellow" },
  bad: { color: "red" },
};

export function Toned(props: { tone: Tone; wrap?: TextProps["wrap"]; children: ReactNode }): ReactElement {
  const style = use(Colour) ? STYLES[props.tone] : {};
  return (
    <Text {...style} wrap={props.wrap ?? "truncate-end"}>
      {props.children}
    </Text>
  );
}
