const HOST = /^(?:(?:https?|ssh|git):\/\/[^/]+\/|[\w.-]+@[\w.-]+:|(?:www\.)?github\.com\/)/i;
const NAME = /^([\w-]{1,100})\/([\w.-]{1,100}?)(?:\.git)?$/i;

/** `owner/repo` from that form or from a web or clone URL, or null. */
export function parseRepoName(text: string): string | null {
  const trimmed = text.trim();
  const path = HOST.test(trimmed) ? trimmed.replace(HOST, "").split(/[/?#]/).slice(0, 2).join("/") : trimmed;
  const match = NAME.exec(path.replace(/\/$/, ""));
  if (!match || /^\.+$/.test(match[2] ?? "") || match[1]?.startsWith("-")) return null;
  return `${match[1]}/${match[2]}`;
}

/**
 * The host of a web URL that is not on github.com, while the API is. Only the name is kept, so such a URL would
 * otherwise stand for whoever has that name on github.com. An ssh host is left alone, as it may be an alias.
 */
export function foreignHost(text: string, apiUrl = "https://github.com"): string | null {
  const hostOf = (url: string): string => (/^https?:/i.test(url) && URL.canParse(url) ? new URL(url).host : "");
  const isPublic = (host: string): boolean => /^(www\.|api\.)?github\.com$/.test(host);
  const host = hostOf(text.trim());
  return host && !isPublic(host) && isPublic(hostOf(apiUrl)) ? host : null;
}

/** An issue or a pull request. */
export interface Reference {
  repo: string;
  number: number;
}

/** From `owner/repo#12` or the URL of an issue or a pull request, or null. */
export function parseReference(text: string): Reference | null {
  const match =
    /^(.+?)\/(?:issues|pull)\/(\d{1,9})(?:[/?#].*)?$/.exec(text.trim()) ?? /^(.+)#(\d{1,9})$/.exec(text.trim());
  const repo = parseRepoName(match?.[1] ?? "");
  return match && repo ? { repo, number: Number(match[2]) } : null;
}

export function formatReference({ repo, number }: Reference): string {
  return `${repo}#${number}`;
}

/** GitHub ignores letter case in the names of repos, people and labels. */
export function sameName(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
