const TITLE =
  /(?:<summary>|^(#{1,6}) )(?:<\w+>|[\s*]){0,9}(?:suppressed comments?|comments? suppressed)\b(?:.{0,200}?<\/summary>|.*)/i;

/** The findings that Copilot lists in its review's body, and opens no thread for. Empty if it has none. */
export function parseSuppressed(body: string): string {
  const found: string[] = [];
  // `level` is that of the heading that began the section, or 0 for a <summary>.
  let section: { level: number; depth: number } | null = null;
  let fence: string | null = null;
  for (const line of body.split("\n")) {
    const marks = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    // A finding's snippet may hold any of the tags and headings that are looked for.
    if (fence || marks) {
      if (!fence) fence = marks ?? null;
      else if (marks?.startsWith(fence) && line.trim() === marks) fence = null;
      if (section) found.push(line);
      continue;
    }
    const title = TITLE.exec(line);
    const heading = /^(#{1,6}) /.exec(line)?.[1];
    if (title) section = { level: title[1]?.length ?? 0, depth: 1 };
    else if (section && heading && heading.length <= section.level) section = null;
    if (!section) continue;
    const text = title ? line.slice(title.index + title[0].length) : line;
    let end = text.length;
    for (const { 1: slash, 2: name, index } of text.matchAll(/`[^`]*`|<(\/?)(details)\b/gi)) {
      if (name) section.depth += slash ? -1 : 1;
      if (section.depth > 0) continue;
      end = index;
      break;
    }
    found.push(text.slice(0, end));
    if (section.depth === 0) section = null;
  }
  return found.join("\n").trim();
}
