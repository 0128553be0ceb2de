import type { Nodes } from "mdast";
import { formatReference, parseReference, type Reference } from "../config/repo-name.ts";
import { parseMarkdown } from "../text/parse.ts";

/** `#12`, `GH-12` or `acme/app#12`. */
export const REFERENCE = /(?<![\w/&#-])(?:([\w-]{1,100}\/[\w.-]{1,100})?#|gh-)(\d{1,9})(?!\w)/gi;

/** The repo that a text belongs to, and the host of its GitHub. */
export interface Origin {
  repo: string;
  host: string;
}

export function referenceKey(reference: Reference): string {
  return formatReference(reference).toLowerCase();
}

export function uniqueReferences<T extends Reference>(references: readonly T[]): T[] {
  return [...new Map(references.map((reference) => [referenceKey(reference), reference])).values()];
}

export function referencesIn(prose: string, { repo }: Origin): Reference[] {
  return [...prose.matchAll(REFERENCE)].map((match) => ({ repo: match[1] ?? repo, number: Number(match[2]) }));
}

/** A node's words without formatting. Code and comments are left out, and a link to an issue becomes `owner/repo#N`. */
export function proseOf(node: Nodes, origin: Origin): string {
  if (node.type === "text") return node.value;
  if (node.type === "break") return "\n";
  if (node.type === "html")
    return node.value
      .replace(/<!--[\s\S]*?(-->|$)/g, "")
      .replace(/<(br|\/p|\/li|\/div)\b[^<>]*>/gi, "\n")
      .replace(/<[^<>]*>/g, "");
  if (node.type === "inlineCode") return "…";
  if (node.type === "delete" || !("children" in node)) return "";
  const linked = node.type === "link" ? linkedReference(node.url, origin) : null;
  if (linked) return ` ${formatReference(linked)}`;
  const isInline = ["paragraph", "heading", "emphasis", "strong", "link", "linkReference", "tableCell"].includes(
    node.type,
  );
  return node.children
    .map((child) => proseOf(child, origin))
    .join(isInline ? "" : node.type === "tableRow" ? " " : "\n");
}

function linkedReference(url: string, { host }: Origin): Reference | null {
  const linkHost = URL.canParse(url) ? new URL(url).host.replace(/^www\./, "") : null;
  return linkHost === host || linkHost === "github.com" ? parseReference(url) : null;
}

/** Every issue and pull request that a text mentions outside code. In a text too complex to parse, code counts too. */
export function parseMentions(markdown: string, origin: Origin): Reference[] {
  if (!/#\d|gh-\d|\/(issues|pull)\/\d/i.test(markdown)) return [];
  const tree = parseMarkdown(markdown);
  return referencesIn(tree ? proseOf(tree, origin) : markdown, origin);
}

export function originOf(repo: { name: string; url: string }): Origin {
  return { repo: repo.name, host: new URL(repo.url).host };
}
