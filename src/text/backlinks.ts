// GitHub adds a "mentioned this" line to every issue that a post names. The board and the digests would fill timelines with those.

import type { Nodes } from "mdast";
import { parseMarkdown, spanOf } from "./parse.ts";

const ADDRESS = /https:\/\/github\.com(?=\/[\w.-]+\/[\w.-]+\/(?:issues|pull)\/\d)/g;
const REFERENCE = /(?<![\w/.&-])([\w-]+\/[\w.\\-]+)?#(\d+)\b/g;
/** GitHub reads `GH-12` as `#12`. */
const GH_REFERENCE = /(?<![\w/.&-])(gh-)(?=\d+\b)/gi;
const QUIET_HOST = "https://redirect.github.com";

/**
 * The same Markdown, with each link to an issue or a pull request led through the host that leaves no such line. Only
 * github.com has that host, so `repoUrl` says where the text is posted.
 */
export function withoutBacklinks(markdown: string, repoUrl: string): string {
  const tree = repoUrl.startsWith("https://github.com/") ? parseMarkdown(markdown) : null;
  if (!tree) return markdown;
  let [result, done] = ["", 0];
  for (const node of listLinksAndTexts(tree)) {
    const [start, end] = spanOf(node);
    if (start < done) continue;
    const source = markdown.slice(start, end).replace(ADDRESS, QUIET_HOST);
    result += markdown.slice(done, start) + (node.type === "text" ? withQuietReferences(source) : source);
    done = end;
  }
  return result + markdown.slice(done);
}

function listLinksAndTexts(node: Nodes): Nodes[] {
  if (node.type === "link" || node.type === "text") return [node];
  return "children" in node ? node.children.flatMap(listLinksAndTexts) : [];
}

function withQuietReferences(text: string): string {
  return text.replace(GH_REFERENCE, "$1\u200b").replace(REFERENCE, renderReference);
}

/** `owner/repo#12` becomes a link. A bare `#12` would link to the log's repo, which may be the wrong one, so it becomes text. */
function renderReference(reference: string, repo: string | undefined, number: string): string {
  return repo ? `[${reference}](${QUIET_HOST}/${repo.replaceAll("\\", "")}/issues/${number})` : `#\u200b${number}`;
}
