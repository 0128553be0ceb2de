import { stripVTControlCharacters } from "node:util";

const CONTROLS = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** Text that cannot steer a terminal: no escape sequences, no controls but newline and tab, no reordering marks. */
export function terminalText(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(CONTROLS, "");
}

export function oneLine(text: string): string {
  return terminalText(text).replace(/\s+/g, " ").trim();
}

/** At most `limit` UTF-16 units, cut between characters as a reader sees them, and ending in `mark` if cut. */
export function truncate(text: string, limit: number, mark = "…"): string {
  if (text.length <= limit) return text;
  const room = Math.max(0, limit - mark.length);
  const end = new Intl.Segmenter().segment(text.slice(0, room + 64)).containing(room)?.index ?? room;
  return text.slice(0, end) + mark.slice(0, limit);
}

/** The end of a long output, from the start of a line where it can. */
export function tail(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const end = text.slice(text.length - limit + 2).replace(/^[\udc00-\udfff]/, "");
  const firstBreak = end.indexOf("\n");
  return `…\n${firstBreak >= 0 && firstBreak < limit / 4 ? end.slice(firstBreak + 1) : end}`;
}

/** "1 commit", "2 commits". */
export function count(amount: number, singular: string, plural = `${singular}s`): string {
  return `${amount} ${amount === 1 ? singular : plural}`;
}

/** "a, b, c and 2 more". */
export function renderSome(items: readonly string[], most = 3): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

/** The lines of a command's output that are most likely to name its failure. Tools end with boilerplate, not the cause. */
export function gistOf(output: string): string {
  const lines = output.split("\n").filter((line) => line.trim());
  const first = lines.findIndex((line) => /\b(error|fatal|ERR!|not found|denied)/i.test(line));
  return (first < 0 ? lines.slice(-3) : lines.slice(first, first + 4)).join("\n");
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(2)}`;
}

/** For JSON output. */
export function isoTime(time: number | null | undefined): string | null {
  return time ? new Date(time).toISOString() : null;
}

/** An issue or a pull request with its title, or a whole repo, for a terminal or an alert. */
export function renderName(about: { repo: string; number: number | null; title: string }, limit = 80): string {
  return about.number === null
    ? about.repo
    : `${about.repo}#${about.number} — ${truncate(oneLine(about.title), limit)}`;
}

/** For Pango, a desktop notification and Slack, which all read these three as markup. */
export function escapeMarkup(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** One word for a POSIX shell, whatever it holds. */
export function quoteForShell(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
