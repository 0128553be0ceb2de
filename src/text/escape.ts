import type { Parents, RootContent } from "mdast";
import { gfmToMarkdown } from "mdast-util-gfm";
import { toMarkdown } from "mdast-util-to-markdown";
import { parseMarkdown } from "./parse.ts";
import { oneLine, terminalText, truncate } from "./plain-text.ts";

/** A zero-width space. Inside a word it stops GitHub from acting on that word, and changes nothing for the reader. */
const BREAK = "\u200b";

// Also applied inside code: a squash merge turns the body into a commit message, where fences mean nothing.
const CLOSING_KEYWORD =
  /(?<![a-z])(c(?=lose[sd]?)|f(?=ix)|r(?=esolve[sd]?))([a-z]{2,7})(?=[\s:*_~`[<\\]{0,20}(?:[\w./\\-]{0,200}#\d|gh-\d|https?\\?:\S{1,300}\/(?:issues|pull)\/\d))/gi;

function defuse(markdown: string): string {
  return markdown.replace(CLOSING_KEYWORD, `$1${BREAK}$2`).replace(/<!--(?=\s*\/?ralph)/gi, `<!${BREAK}--`);
}

function withoutMentions(text: string): string {
  return text.replace(/(?<![A-Za-z0-9])@(?=[A-Za-z0-9])/g, `@${BREAK}`);
}

/** One line shown exactly as written, such as a title: no formatting, mention, reference or keyword takes effect. */
export function literal(text: string, limit = 200): string {
  const escaped = truncate(oneLine(text), limit).replace(/[\\`*_[\]<>|~$]|&(?=#?\w+;)/g, "\\$&");
  return defuse(withoutMentions(escaped)).replace(/#(?=\d)/g, `#${BREAK}`);
}

/** The same for text at the start of a line, where a dash or a number would begin a list. */
export function literalLine(text: string, limit: number): string {
  return literal(text, limit).replace(/^(\d+(?=[.)])|(?=[-+#=]))/, "$1\\");
}

/** The title of an issue or a pull request, as GitHub shows it: literal, apart from what stands between backticks. */
export function literalTitle(title: string, limit: number): string {
  const parts = truncate(oneLine(title), limit).split(/(?<!`)`([^`]*[^`\s][^`]*)`(?!`)/);
  // `literal` trims, so the spaces beside the code are put back.
  const plain = (part: string): string => part.replace(/\S(.*\S)?/, (words) => literal(words, limit));
  return parts.map((part, index) => (index % 2 ? inlineCode(part, limit) : plain(part))).join("");
}

/** For a field that GitHub does not format, but copies into a commit message: a pull request's title. */
export function plainTitle(text: string): string {
  return truncate(defuse(withoutMentions(oneLine(text))), 200);
}

/**
 * Someone else's Markdown, made safe to post as the owner. Formatting stays; HTML, images, mentions and closing
 * keywords become plain text. It is written out afresh, so no fence is left open to swallow what follows. Text that
 * is too complex to parse is shown as it was typed.
 */
export function safeMarkdown(text: string, limit: number): string {
  const clean = terminalText(text).trim();
  for (let room = limit; room > limit / 8; room = Math.floor(room * 0.7)) {
    const written = rewrite(truncate(clean, room, "… (cut short)"));
    if (written === null) break;
    if (written.length <= limit) return written;
  }
  return literal(clean, Math.floor(limit / 3));
}

/** The same, for text that has to stay within its line. A heading becomes a label, and a list item gets a dot. */
export function safeInline(text: string, limit = 500): string {
  const flat = text.replace(/^#{1,6} (.{0,80}?):?\r?\n/gm, "$1:\n").replace(/\n[ \t]{0,8}[-*+] /g, "\n• ");
  // The leading word keeps a first `#` or `-` from starting a block.
  return safeMarkdown(`x ${oneLine(flat)}`, limit)
    .replace(/^x ?/, "")
    .replaceAll("\n", " ");
}

export function inlineCode(text: string, limit = 200): string {
  const content = defuse(truncate(oneLine(text), limit));
  const ticks = "`".repeat(longestTickRun(content) + 1);
  return ticks.length > 1 ? `${ticks} ${content} ${ticks}` : `\`${content}\``;
}

/** A fence that nothing in `text` can close. The text is unchanged. */
export function fenced(text: string, language = "text"): string {
  const fence = "`".repeat(Math.max(3, longestTickRun(text) + 1));
  return `${fence}${language}\n${text}\n${fence}`;
}

/** A program's output, for a post. */
export function outputBlock(text: string): string {
  return fenced(defuse(terminalText(text).trimEnd()));
}

export function quoted(markdown: string): string {
  return markdown.replace(/^/gm, "> ");
}

/** Joins the parts that are present, with a blank line between them. */
export function paragraphs(...parts: (string | null | undefined | false)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

export function bullets(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

/** `summary` is HTML. */
export function collapsed(summary: string, markdown: string): string {
  return `<details><summary>${summary}</summary>\n\n${markdown}\n\n</details>`;
}

function longestTickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

/** Null for text that is too complex to parse. */
function rewrite(text: string): string | null {
  const tree = parseMarkdown(text);
  if (!tree) return null;
  const extensions = [gfmToMarkdown({ tablePipeAlign: false })];
  return defuse(toMarkdown(disarmChildren(tree), { extensions, bullet: "-", rule: "-" }).trimEnd());
}

function disarmChildren<T extends Parents>(parent: T): T {
  const holdsBlocks = ["root", "blockquote", "listItem", "footnoteDefinition"].includes(parent.type);
  return { ...parent, children: parent.children.map((node) => disarm(node, holdsBlocks)) };
}

function disarm(node: RootContent, isBlock: boolean): RootContent {
  const asText = (value: string): RootContent & { type: "text" } => ({
    type: "text",
    value: withoutMentions(terminalText(value)),
  });
  if (node.type === "text") return asText(node.value);
  if (node.type === "html") return isBlock ? { type: "paragraph", children: [asText(node.value)] } : asText(node.value);
  // An image is fetched as soon as the post is shown, which would let its address carry data out.
  if (node.type === "image") return { type: "link", url: node.url, children: [asText(node.alt || "image")] };
  if (node.type === "imageReference") return asText(node.alt || "image");
  return "children" in node ? disarmChildren(node) : node;
}
