import { formatReference, sameName } from "../../config/repo-name.ts";
import type { GitHub } from "../../github/client.ts";
import type { Issue } from "../../github/issues.ts";
import { type Linked, readLinked } from "../../github/references.ts";
import type { RepoSnapshot } from "../../model/snapshot.ts";
import { admit, admitIssue } from "../../model/trust.ts";
import type { Sources } from "../../observe/observe.ts";
import { readTrust } from "../../observe/trust.ts";
import { originOf, parseMentions, referenceKey, uniqueReferences } from "../../plan/parse-references.ts";
import { renderLeftOut } from "../../plan/render-left-out.ts";
import { isOwnPost } from "../../posts/post.ts";
import { fenced, paragraphs } from "../../text/escape.ts";
import { count, truncate } from "../../text/plain-text.ts";
import { listFilesAt, readFileAt } from "../../workspace/history.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import { renderLinked, TRIMMED } from "./render-briefing.ts";

const MOST_LINKS = 10;

/** The issues and pull requests that an issue's trusted text links to, and the names of those that were left out. */
export async function readLinks(
  { config, connections, store, now }: Sources,
  place: RepoSnapshot,
  issue: Issue | undefined,
): Promise<{ text: string; leftOut: string[] }> {
  const { repo, viewer, labels } = place;
  const comments = issue?.comments.filter((comment) => !isOwnPost(comment, viewer)) ?? [];
  const texts = [
    issue && admitIssue(issue, labels.ready, place.trust)?.body,
    ...comments.map((comment) => admit(comment, place.trust)),
  ];
  const self = referenceKey({ repo: repo.name, number: issue?.number ?? 0 });
  const mentions = [...texts.flatMap((text) => parseMentions(text ?? "", originOf(repo))), ...(issue?.blockers ?? [])];
  const all = uniqueReferences(mentions).filter((it) => referenceKey(it) !== self);
  const references = all.slice(0, MOST_LINKS);

  const { github } = connections(place.config.name);
  const githubFor = (name: string): GitHub => (sameName(name, repo.name) ? github : connections(name).github);
  const found: Linked[] = [];
  for (const reader of new Set(references.map((it) => githubFor(it.repo)))) {
    const linked = await readLinked(
      reader,
      references.filter((it) => githubFor(it.repo) === reader),
    );
    found.push(...linked.filter((item) => item !== null));
  }
  // What the agent reads can end up in its pull request.
  const shareable = found.filter(({ isPrivate }) => repo.isPrivate || !isPrivate);
  const logins = shareable.flatMap((it) => [
    it.author,
    ...it.editors,
    ...it.comments.flatMap(({ author, editor }) => [author, editor]),
  ]);
  const trust = await readTrust(store, { github, repo, viewer, listed: config.trust, logins }, now());
  const sections = shareable.map((linked) => renderLinked(linked, { ...place, trust }));
  return {
    text: paragraphs(...sections),
    leftOut: [
      ...(all.length > MOST_LINKS ? [`${count(all.length - MOST_LINKS, "link")} beyond the first ${MOST_LINKS}`] : []),
      ...(shareable.length < found.length ? ["a link into a private repo"] : []),
      ...shareable.flatMap((linked, index) => {
        const name = formatReference(linked);
        if (sections[index] === null) return `${name} (written without write access)`;
        const parts = renderLeftOut(linked.body, linked.comments, trust, viewer);
        return parts.length > 0 ? `in ${name}, ${parts.join(" and ")}` : [];
      }),
    ],
  };
}

/** The repo's pull request template, from the places where GitHub looks for it. */
export async function readTemplate(mirror: Mirror, sha: string): Promise<string | null> {
  const files = await listFilesAt(mirror, sha, ".github", "", "docs");
  const path = files.find((file) => /(^|\/)pull_request_template(\.md|\.txt)?$/i.test(file));
  const template = path && (await readFileAt(mirror, sha, path))?.trim();
  if (!template) return null;
  return paragraphs(
    "## The repo's pull request template",
    "Write `summary` as this template, filled in. Keep its headings, drop its comments, and tick only what is true.",
    fenced(truncate(template, 10_000, TRIMMED)),
  );
}
