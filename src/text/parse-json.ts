import { type Node, type ParseError, type ParseOptions, parseTree, visit } from "jsonc-parser";

const DEEPEST = 100;
/** What is wrong with JSON that has no tree, as the rest of a sentence that starts with its name. */
export const TOO_DEEP = `is nested more than ${DEEPEST} levels deep`;

class TooDeep extends Error {}

/** The tree with its syntax errors, or null if it is `TOO_DEEP` for the parser and for code that walks it. */
export function parseJsonTree(
  text: string,
  options: ParseOptions,
): { root: Node | undefined; errors: ParseError[] } | null {
  let depth = 0;
  const enter = (): void => {
    if (++depth > DEEPEST) throw new TooDeep();
  };
  const leave = (): void => void depth--;
  try {
    visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave }, options);
  } catch (error) {
    if (error instanceof TooDeep) return null;
    throw error;
  }
  const errors: ParseError[] = [];
  return { root: parseTree(text, errors, options), errors };
}
