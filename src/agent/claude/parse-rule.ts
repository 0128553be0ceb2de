export interface Rule {
  tool: string;
  /** What stands in the brackets. Null means every use of the tool. */
  pattern: string | null;
}

const TOOLS = ["Bash", "Read", "Edit", "Write", "Glob", "Grep", "Skill", "Task", "Agent", "WebFetch", "WebSearch"];

/** Null for what Claude Code would skip in silence, or would never match with anything. */
export function parseRule(text: string): Rule | null {
  const [, tool, pattern = null] = /^([A-Z]\w*|mcp__[\w*-]+)(?:\((.+)\))?$/.exec(text) ?? [];
  if (!tool || TOOLS.some((known) => known !== tool && known.toLowerCase() === tool.toLowerCase())) return null;
  if (pattern === null) return { tool, pattern };
  if (!pattern.trim() || tool.startsWith("mcp__") || !isBalanced(pattern)) return null;
  if (tool === "Bash" && (/:\*./.test(pattern) || pattern === ":*")) return null;
  if (tool === "WebFetch" && !pattern.startsWith("domain:")) return null;
  return { tool, pattern };
}

/** Whether a Bash rule covers one simple command. A final `:*` or ` *` is a prefix that ends at a word boundary. */
export function coversCommand({ tool, pattern }: Rule, command: string): boolean {
  if (tool !== "Bash") return false;
  if (pattern === null) return true;
  const stem = pattern.replace(/[: ]\*$/, "");
  const pieces = stem.split("*");
  return matchesPieces(pieces, command) || (stem !== pattern && matchesPieces(`${stem} *`.split("*"), command));
}

/** The pieces in order, with anything in between. Not a regular expression, which a long command could stall. */
function matchesPieces([first = "", ...rest]: string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.slice(position).endsWith(last);
}

/** Catches two rules written as one, such as `Bash(a), Bash(b)`. */
function isBalanced(pattern: string): boolean {
  let depth = 0;
  for (const character of pattern.replace(/\\./g, "")) {
    if (character === "(") depth++;
    if (character === ")" && --depth < 0) return false;
  }
  return depth === 0;
}
