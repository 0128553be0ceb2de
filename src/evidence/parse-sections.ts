import type { Line } from "./parse-diff.ts";
import { ancestorsOf, parseOutline } from "./parse-outline.ts";

const DEEPEST = 8;
const LONGEST_HEADING = 80;

/** For each line of a manifest, by its number, the lines that open the sections around it, outermost first. */
export function parseSections(lines: readonly Line[], path: string): Map<number, string[]> {
  const hasTables = /\.(toml|cfg)$|(^|\/)(Pipfile|config)$/.test(path);
  let table: string[] = [];
  return new Map(
    parseOutline(lines).map((block) => {
      const { text, number } = block.line;
      if (hasTables && /^\[.*\]/.test(text)) table = [text];
      const around = ancestorsOf(block).map(({ line }) => line.text);
      const headings = [...table, ...around.slice(-DEEPEST).reverse()];
      return [number, headings.map((it) => it.trim().slice(0, LONGEST_HEADING))];
    }),
  );
}
