/** About 10,000 tokens, which every iteration pays for before it starts. */
export const LARGEST_LOG = 40_000;
const KEPT_ENTRIES = 15_000;

const PATTERNS = /^#+\s*codebase patterns/im;
const LASTING = /^#{1,2}\s*(codebase patterns|(earlier |key )?learnings|patterns|gotchas)\W*$/im;
const EARLIER = "## Earlier learnings";
const LEARNINGS = /^([ \t]*)(#+ |[-*+] )?[*_]*(?:key )?(?:learnings?|lessons?|gotchas?)\b([^:\n]{0,40}:)?[*_]*(.*)$/i;

interface Trim {
  log: string;
  archived: string;
}

export function renderNewLog(branch: string | null): string {
  return `## Codebase Patterns\n\n---\n\n# Progress log\n${branch ? `Branch: ${branch}\n` : ""}\n---\n`;
}

/** The branch that a log which ralph started belongs to. */
export function parseLogBranch(log: string): string | null {
  return /^# Progress log\r?\nBranch: (\S+)/m.exec(log)?.[1] ?? null;
}

export function withPatterns(log: string): string {
  return PATTERNS.test(log) ? log : inLineEndsOf(log, "## Codebase Patterns\n\n---\n\n") + log;
}

/** Moves the oldest entries out. Their learnings, the patterns and the title stay. Null if there is nothing to move. */
export function planTrim(log: string, archiveName: string): Trim | null {
  if (log.length <= LARGEST_LOG) return null;
  const blocks = splitBlocks(log.replaceAll("\r\n", "\n"));
  const isLasting = (block: string, index: number): boolean =>
    LASTING.test(firstLine(block)) ||
    parseLogBranch(block) !== null ||
    (index < 2 && /^\s*# /.test(block) && block.length < 1000);
  const lasting = blocks.filter(isLasting);
  const entries = blocks.filter((block, index) => !isLasting(block, index)).flatMap(splitOversized);
  let [cut, size] = [entries.length - 1, entries.at(-1)?.length ?? 0];
  while (cut > 0 && size + (entries[cut - 1] as string).length <= KEPT_ENTRIES)
    size += (entries[--cut] as string).length;
  if (cut <= 0) return null;
  const old = entries.slice(0, cut);
  const earlier = lasting.find((block) => firstLine(block) === EARLIER);
  const known = (earlier ?? "")
    .split("\n")
    .filter((line) => line.trim() && !/^(## |---$|Older entries are in )/.test(line));
  const learnings = [...new Set([...known, ...old.flatMap(learningsIn)])];
  const section = `\n${EARLIER}\nOlder entries are in ${archiveName}.\n${learnings.map((line) => `${line}\n`).join("")}\n---\n`;
  const kept = [...lasting.filter((block) => block !== earlier), section, ...entries.slice(cut)];
  return { log: inLineEndsOf(log, kept.join("")), archived: old.join("") };
}

/** A block ends with a rule, or before a heading. Joined again, the blocks are the log. */
function splitBlocks(log: string): string[] {
  const blocks = [""];
  let [inFence, ended] = [false, false];
  for (const line of log.split(/(?<=\n)/)) {
    const current = blocks.at(-1) ?? "";
    const isHeading = !inFence && (/^#{1,2} /.test(line) || /^#+ .*(\d{4}-\d\d-\d\d|\biteration \d)/i.test(line));
    if ((ended || isHeading) && current.trim()) blocks.push(line);
    else blocks[blocks.length - 1] = current + line;
    if (/^\s*(```|~~~)[^`]*$/.test(line)) inFence = !inFence;
    ended = !inFence && /^(-{3,}|={3,})\s*$/.test(line);
  }
  return blocks;
}

/** A log without headings is one long block. */
function splitOversized(block: string): string[] {
  if (block.length <= KEPT_ENTRIES) return [block];
  const paragraphs = block.split(/(?<=\n\n)/);
  return paragraphs.flatMap((part) => (part.length <= KEPT_ENTRIES ? [part] : part.split(/(?<=\n)(?=\S)/)));
}

/** What follows a "Learnings" label: the rest of its line, and the lines that belong under it. */
function learningsIn(entry: string): string[] {
  const found: string[] = [];
  let depth: number | null = null;
  for (const line of entry.split("\n").filter((it) => it.trim())) {
    const [label, indent = "", lead = "", colon, rest = ""] = LEARNINGS.exec(line) ?? [];
    if (label && (colon || lead.startsWith("#") || !rest.trim())) {
      depth = /^[-*+]/.test(lead) ? indent.length : -1;
      if (colon && rest.trim()) found.push(rest);
    } else if (depth !== null && line.search(/\S/) > depth && !/^(#|---|===)/.test(line)) found.push(line);
    else depth = null;
  }
  return found.map((line) => `- ${line.trim().replace(/^[-*+] +/, "")}`);
}

function firstLine(block: string): string {
  return block.trimStart().split("\n", 1)[0] ?? "";
}

function inLineEndsOf(log: string, text: string): string {
  return log.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
}
