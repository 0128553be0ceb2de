import type { Language } from "./languages.ts";
import type { Line } from "./parse-diff.ts";

export interface CodeLine extends Line {
  /** Without comments, and with each string emptied. */
  code: string;
  /** Its words, operators and strings, without the punctuation that a formatter changes. A string starts with `"`. */
  tokens: string[];
  /** Whether it starts inside a string or a comment that an earlier line opened. */
  isContinued: boolean;
}

/** A string or comment that may run over several lines. */
interface Span {
  end: RegExp;
  isComment: boolean;
}

const DOUBLE_QUOTED = /"(?!"")(?:\\.|[^"\\])*"/;
const SINGLE_QUOTED = /(?<![^\Wbfru])'(?!'')(?:\\.|[^'\\])*'/;
/** In Rust, any other apostrophe starts a lifetime. */
const CHARACTER = /'(?:\\.|[^'\\])'/;
const REGEX_LITERAL = /(?<=[(,=] ?)\/(?![*/ ])(?:\\.|[^/\\])+\//;
const OPENER = /\/\*|^=begin|"""|'''|`|r#+"|@"|<<(?:[~-]|<)["']?[A-Z_]+["']?/;
const TOKEN = /[\p{L}\p{N}_$]+|[=!<>]=+|=>|->|&&|\|\||[^\s;,(){}[\].:]/gu;
const ENDS: Record<string, RegExp> = {
  "/*": /\*\//,
  "=begin": /^=end/,
  '"""': /"""/,
  "'''": /'''/,
  "`": /(?<!\\)`/,
  '@"': /(?<!")"(?:"")*(?!")/,
  '"': /(?<!\\)"/,
};

/** Separates code from strings and comments. It is no parser, and is content with what tests usually look like. */
export function parseCode(lines: readonly Line[], language: Language): CodeLine[] {
  const pattern = nonCodeOf(language);
  let open: Span | null = null;
  const parsed = lines.map((line) => {
    const [code, stillOpen] = parseLine(line, open, pattern);
    // What a long line opens may be closed in the part that was cut off.
    open = line.rest === undefined ? stillOpen : open;
    return code;
  });
  // What is never closed was misread, and must not hide the lines below it.
  return open ? lines.map((line) => parseLine(line, null, pattern)[0]) : parsed;
}

function nonCodeOf({ comment, hasInlineTests: isRust }: Language): RegExp {
  const comments = [comment.test("// a") && "//.*", comment.test("# a") && "#(?![[{]).*"].filter(Boolean).join("|");
  const strings = [DOUBLE_QUOTED, ...(isRust ? [CHARACTER] : [SINGLE_QUOTED, REGEX_LITERAL])].map((it) => it.source);
  return new RegExp(`(${comments})|(${strings.join("|")})|${OPENER.source}${isRust ? '|"' : ""}`);
}

function parseLine(line: Line, openBefore: Span | null, nonCode: RegExp): [CodeLine, Span | null] {
  const parsed: CodeLine = { ...line, code: "", tokens: [], isContinued: openBefore !== null };
  let [rest, open] = [line.text, openBefore];
  let heredoc: Span | null = null;
  while (rest) {
    const match = (open?.end ?? nonCode).exec(rest);
    const passed = rest.slice(0, match?.index);
    rest = match ? rest.slice(match.index + match[0].length) : "";
    if (open) {
      if (!open.isComment && passed.trim()) parsed.tokens.push(`"${passed.trim()}`);
      if (match) open = null;
      continue;
    }
    parsed.code += passed;
    parsed.tokens.push(...(passed.match(TOKEN) ?? []));
    if (!match || match[1]) break;
    if (match[2]) parsed.tokens.push(`"${match[2].slice(1, -1).replace(/\\(?=["'])/g, "")}`);
    else if (match[0].startsWith("<<")) heredoc = spanOf(match[0]);
    else open = spanOf(match[0]);
    if (!open?.isComment) parsed.code += '""';
  }
  if (line.rest) parsed.tokens.push(`"${line.rest}`);
  return [parsed, open ?? heredoc];
}

function spanOf(opener: string): Span {
  const end = opener.startsWith("r") ? `"${opener.slice(1, -1)}` : `^\\s*${opener.replace(/\W/g, "")}\\b`;
  return { end: ENDS[opener] ?? new RegExp(end), isComment: opener === "/*" || opener === "=begin" };
}

/** How many more brackets a line's code opens than it closes. */
export function depthOf(code: string): number {
  return (code.match(/[([{]/g)?.length ?? 0) - (code.match(/[)\]}]/g)?.length ?? 0);
}
