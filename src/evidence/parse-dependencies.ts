import { type FileDiff, type Line, linesOf } from "./parse-diff.ts";
import { parseSections } from "./parse-sections.ts";

/** A changed line of a manifest or lock file that bears on what is installed. */
export interface Entry {
  line: Line;
  /** Empty if the line names no package, as a registry's address does not. */
  name: string;
  version: string;
  /** Whether it states the version of the project itself, or of a package in the same repo. */
  isOwn: boolean;
}

interface Place {
  text: string;
  /** The lines that open the sections around it, outermost first. */
  sections: string[];
  /** The three lines above it, nearest first, and the three below. */
  above: string[];
  below: string[];
}

type Parser = (place: Place) => Partial<Omit<Entry, "line">> | null;

const JSON_DEPENDENCY =
  /^\s*"(?!(version|node|npm|php)")[^"]+":\s*"([~^<>=]*\s*v?\d|\*"|latest"|dev-|(npm|file|link|workspace|github):)|^\s*"(?!url"|repository")[^"]+":\s*"(git[+:]|http.*\.(tgz|tar\.gz))/;
const TOML_DEPENDENCY =
  /^(?!(\w+_version|version|edition|rust-version|resolver|requires-python|minversion)\b)[\w-]+\s*=\s*("[~^<>=]*[\d*]|\{.*\b(version|git|path|workspace)\b)/;
const REQUIREMENT = /^\s*"?(?<name>\w[\w.-]*)(\[[\w,-]*\])? *(?<version>[<>=~!@][^;"#\\]*)?/;
const VERSION = /^\s*"?version"?(:| =)? "?(?<version>[^"\s]+)/;

const MANIFESTS: [files: RegExp, parse: Parser][] = [
  [/(^|\/)(package|composer)\.json$/, parseJson],
  [/(^|\/)(requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/, lineOf(/^\s*[^#\s]/, REQUIREMENT)],
  [/(^|\/)(pyproject\.toml|Pipfile|Cargo\.toml)$/, parseToml],
  [/(^|\/)go\.mod$/, lineOf(/ v\d|=>/, /^\s*(require |replace )?(?<name>\S+) (?<version>[^/]*=>.*|v\S+)/)],
  [
    /(^|\/)Gemfile$|\.gemspec$/,
    lineOf(
      /^\s*(gem|source) |\.add_\w*dependency/,
      /(gem|dependency)[ (]+["'](?<name>[^"']+)["'](, *["'](?<version>[^"']+))?/,
    ),
  ],
  [/(^|\/)pom\.xml$/, parsePom],
  [/\.gradle(\.kts)?$|\.versions\.toml$/, parseGradle],
  [
    /\.(csproj|props)$|(^|\/)packages\.config$/,
    lineOf(
      /<(PackageReference|PackageVersion|package) /,
      /(Include|Update|id)="(?<name>[^"]+)"(.*?version="(?<version>[^"]+))?/i,
    ),
  ],
];

const LOCK_FILE =
  /(^|\/)(package-lock\.json|pnpm-lock\.yaml|bun\.lockb?|go\.sum|packages\.lock\.json|(yarn|poetry|uv|Pipfile|Cargo|composer|Gemfile)\.lock)$/;

export function isManifest(path: string): boolean {
  return MANIFESTS.some(([files]) => files.test(path));
}

export function isLockFile(path: string): boolean {
  return LOCK_FILE.test(path);
}

/** The entries among the changed lines of one side. In a lock file, every line is one. */
export function parseEntries(file: FileDiff, side: "before" | "after"): Entry[] {
  const manifest = MANIFESTS.find(([files]) => files.test(file.path) || files.test(file.oldPath));
  const parse = manifest?.[1] ?? parseLock;
  const lines = linesOf(file, side);
  const sections = parseSections(lines, file.path);
  const texts = lines.map(({ text }) => text);
  return lines.flatMap((line, index) => {
    if (!line.changed) return [];
    const [above, below] = [texts.slice(Math.max(0, index - 3), index).reverse(), texts.slice(index + 1, index + 4)];
    const found = parse({ text: line.text, sections: sections.get(line.number) ?? [], above, below });
    if (!found) return [];
    const version = (found.version ?? "").trim().replace(/^==(?!=)/, "");
    return [{ line, name: found.name ?? "", version, isOwn: found.isOwn ?? false }];
  });
}

/** For a format in which one line says it all. */
function lineOf(counts: RegExp, parts: RegExp): Parser {
  return ({ text }) => (counts.test(text) ? { ...parts.exec(text)?.groups } : null);
}

function firstIn(texts: readonly string[], pattern: RegExp): string | undefined {
  return texts.map((text) => pattern.exec(text)?.[1]).find(Boolean);
}

function parseJson({ text, sections, above, below }: Place): ReturnType<Parser> {
  const [, name, version] = /^\s*"([^"]+)":\s*"([^"]*)"/.exec(text) ?? [];
  if (name === "version") return { name: firstIn([...above, ...below], /"name": "([^"]+)"/), version, isOwn: true };
  const isListed = name !== undefined && /^"\w*[dD]ependencies":/.test(sections.at(-1) ?? "");
  return isListed || JSON_DEPENDENCY.test(text) ? { name, version } : null;
}

function parseToml({ text, sections, above, below }: Place): ReturnType<Parser> {
  const [table = "", list = ""] = sections;
  const version = VERSION.exec(text)?.groups?.version;
  const named = /dependencies\.([\w-]+)\]/.exec(table)?.[1];
  if (version && named) return { name: named, version };
  if (version) return { name: firstIn([...above, ...below], /^name = "([^"]+)"/), version, isOwn: true };
  const isListed = /dependenc/.test(table + list) && /^\s*"\w/.test(text);
  if (isListed || /^\s*"[\w.[\],-]+\s*[<>=~!]=/.test(text)) return { ...REQUIREMENT.exec(text)?.groups };
  if (/^dependencies\s*=/.test(text)) return { version: /\[(.+)\]/.exec(text)?.[1], name: "dependencies" };
  if (!TOML_DEPENDENCY.test(text)) return null;
  return {
    name: /^[\w-]+/.exec(text)?.[0],
    version: firstIn([text], /^[\w-]+\s*=\s*"([^"]+)/) ?? firstIn([text], /\b(?:version|rev|tag) = "([^"]+)/),
    isOwn: /\bpath = "/.test(text),
  };
}

function parsePom({ text, sections, above, below }: Place): ReturnType<Parser> {
  const [, tag, value] = /<(dependency|artifactId|[\w.-]*version)>([^<]*)/.exec(text) ?? [];
  if (tag === undefined) return null;
  if (tag === "dependency") return {};
  if (tag === "artifactId") return { name: value, version: firstIn(below.slice(0, 1), /<version>([^<]*)/) };
  if (tag !== "version") return { name: tag.replace(/[.-]version$/, ""), version: value };
  const name = firstIn([...above, ...below], /<artifactId>([^<]*)/);
  return { name, version: value, isOwn: sections.length === 1 && /^(<project\b|xmlns|xsi:)/.test(sections[0] ?? "") };
}

function parseGradle({ text }: Place): ReturnType<Parser> {
  const version = /^version = "([^"]+)/.exec(text)?.[1];
  if (version) return { version, isOwn: true };
  const match =
    /["'](?<name>[\w.-]+:[\w.-]+)(:(?<version>[^"']+))?/.exec(text) ??
    /^(?<name>[\w-]+) = "(?<version>\d[^"]*)/.exec(text) ??
    /\b(?<name>libs\.[\w.]*)/.exec(text);
  return match && { ...match.groups };
}

/** A package of the repo itself has no registry to come from. */
function parseLock({ text, sections, above, below }: Place): ReturnType<Parser> {
  const version = VERSION.exec(text)?.groups?.version;
  if (version) {
    const name =
      firstIn(above, /^\s*"?name"?(?::| =) "([^"]+)"|^$/) ??
      firstIn(above, /^\s*"?(?:\S*node_modules\/)?(@?[^\s"@]+)\S*:( \{)?$/);
    const nameAbove = firstIn(above.slice(0, 1), /node_modules\/(@?[^"@]+)": \{$/);
    const isFetched =
      nameAbove !== undefined ||
      below.some((it) => /^\s*"?(source|resolved|resolution)\b.*(registry|git|http|npm:|\{$)/.test(it));
    return { name: nameAbove ?? name, version, isOwn: !isFetched };
  }
  const match =
    /^ {4}(?<name>[\w.-]+) \((?<version>\d[^)]*)\)$/.exec(text) ??
    /^(?<name>\S+) (?<version>v[^\s/]+) h1:/.exec(text) ??
    /^ {2}'?\/?(?<name>@?[\w./-]+)@(?<version>\d[\w.-]*)/.exec(text) ??
    /^\s*"(?<name>[^"]+)": "(?<version>[~^]?\d+\.\d[^"]*)"/.exec(text) ??
    /^ {6}(?<name>[\w.-]+) \(= (?<version>[^)]*)\)$/.exec(text);
  return { ...match?.groups, isOwn: match !== null && sections[0] === "PATH" && /^ {4}\S/.test(text) };
}
