import type { Flag, FlagKind } from "./flag.ts";
import type { FileDiff } from "./parse-diff.ts";
import { essenceOf } from "./parse-tests.ts";

/** Without `lines`, any change to the file counts. */
type Rule = [kind: FlagKind, files: RegExp, lines?: RegExp];

const RULES: Rule[] = [
  ["ci", /^\.(github\/(workflows|actions)|circleci|buildkite|ci|husky)\//],
  ["ci", /^(\.gitlab-ci|\.travis|\.drone|\.?appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml$|^Jenkinsfile$/],
  ["ci", /(^|\/)package\.json$/, /^\s*"(pre|post)?(test|lint|typecheck)(:[\w:-]+)?":\s*"/],
  ["instructions", /(^|\/)((CLAUDE|AGENTS)(\.local)?\.md$|\.claude\/|\.mcp\.json$)/i],
  [
    "dependencies",
    /(^|\/)(package|composer)\.json$/,
    /^\s*"(?!(version|node|npm|php)")[^"]+":\s*"([~^<>=]*\s*v?\d|\*"|latest"|dev-|(npm|file|link|workspace|github):)|^\s*"(?!url"|repository")[^"]+":\s*"(git[+:]|http.*\.(tgz|tar\.gz))/,
  ],
  ["dependencies", /(^|\/)(requirements[^/]*|requirements\/[^/]+)\.(txt|in)$/, /^\s*[^#\s]/],
  [
    "dependencies",
    /(^|\/)(pyproject\.toml|Pipfile|Cargo\.toml)$/,
    /^(?!(version|edition|rust-version|resolver|requires-python|minversion|python_version)\b)[\w-]+\s*=\s*("[~^<>=]*[\d*]|\{.*\b(version|git|path|workspace)\b)|^\s*"[\w.[\],-]+\s*[<>=~!]=|^dependencies\s*=/,
  ],
  ["dependencies", /(^|\/)go\.mod$/, / v\d|=>/],
  ["dependencies", /(^|\/)Gemfile$|\.gemspec$/, /^\s*(gem|source) |\.add_\w*dependency/],
  ["dependencies", /(^|\/)pom\.xml$/, /<(dependency|artifactId|[\w.-]*version)>/],
  ["dependencies", /\.gradle(\.kts)?$|\.versions\.toml$/, /["'][\w.-]+:[\w.-]+|\blibs\.|^[\w-]+ = "\d/],
  ["dependencies", /\.(csproj|props)$|(^|\/)packages\.config$/, /<(PackageReference|PackageVersion|package) /],
  ["migration", /(^|\/)(migrations?|db\/migrate|alembic\/versions|db\/changelog)\/.*\.(?!(md|mdx|rst|txt)$)\w+$/i],
];

const LOCK_FILE =
  /(^|\/)(package-lock\.json|pnpm-lock\.yaml|bun\.lockb?|go\.sum|packages\.lock\.json|(yarn|poetry|uv|Pipfile|Cargo|composer|Gemfile)\.lock)$/;

/** Changes to what builds, instructs, or is installed and run. */
export function planSensitiveFiles(files: readonly FileDiff[]): Flag[] {
  const flags = files.flatMap((file) =>
    RULES.filter(([, names]) => names.test(file.path) || names.test(file.oldPath)).flatMap(([kind, , lines]) =>
      firstChange(kind, file, lines),
    ),
  );
  // A lock file is news only when no manifest explains it.
  if (flags.some(({ kind }) => kind === "dependencies")) return flags;
  const locks = files.filter(({ path }) => LOCK_FILE.test(path));
  return [...flags, ...locks.flatMap((file) => firstChange("dependencies", file))];
}

function firstChange(kind: FlagKind, file: FileDiff, pattern?: RegExp): Flag[] {
  const [removed = [], added = []] = (["before", "after"] as const).map((side) =>
    file.hunks.flatMap((hunk) => hunk[side]).filter(({ changed, text }) => changed && (pattern?.test(text) ?? true)),
  );
  // A line that only gained a comma, or changed places, is no change.
  const [had, has] = [new Set(removed.map(essenceOf)), new Set(added.map(essenceOf))];
  const come = added.find((line) => !pattern || !had.has(essenceOf(line)));
  const gone = removed.find((line) => !pattern || !has.has(essenceOf(line)));
  if (come) return [{ kind, path: file.path, line: come.number, side: "new", count: 1 }];
  if (gone) return [{ kind, path: file.oldPath, line: gone.number, side: "old", count: 1 }];
  return pattern ? [] : [{ kind, path: file.path, line: 1, side: file.deleted ? "old" : "new", count: 1 }];
}
