/** A line, with the lines that are indented under it. */
export interface Block<T> {
  line: T;
  /** The place of its own line in the outline, and of its last. */
  index: number;
  last: number;
  parent: Block<T> | null;
}

/** A block for each line. Indentation is the one sign of nesting that code, JSON and XML all share. */
export function parseOutline<T extends { text: string }>(
  lines: readonly T[],
  isIgnored: (line: T) => boolean = () => false,
): Block<T>[] {
  const open: { block: Block<T>; indent: number }[] = [];
  const close = (last: number): void => {
    const block = open.pop()?.block;
    if (block) block.last = last;
  };
  const blocks = lines.map((line, index) => {
    const indent = line.text.search(/\S/);
    const block: Block<T> = { line, index, last: index, parent: open.at(-1)?.block ?? null };
    if (indent < 0 || isIgnored(line)) return block;
    while ((open.at(-1)?.indent ?? -1) > indent) close(index - 1);
    const above = open.at(-1);
    if (above?.indent === indent) {
      if (continues(above.block.line.text, line.text)) return Object.assign(block, { parent: above.block });
      close(index - 1);
    }
    block.parent = open.at(-1)?.block ?? null;
    open.push({ block, indent });
    return block;
  });
  while (open.length > 0) close(lines.length - 1);
  return blocks;
}

/** The end of a long signature, or a brace on its own line, belongs to the line that began it. */
function continues(head: string, text: string): boolean {
  return /^\s*[)\]]/.test(text) || (text.trim() === "{" && !/[,;}]$/.test(head.trimEnd()));
}

/** The blocks around `block`, innermost first. */
export function ancestorsOf<T>(block: Block<T>): Block<T>[] {
  const ancestors: Block<T>[] = [];
  for (let at = block.parent; at; at = at.parent) ancestors.push(at);
  return ancestors;
}
