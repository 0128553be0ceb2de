import { firstChange } from "./first-change.ts";
import type { Flag, FlagKind } from "./flag.ts";
import type { FileDiff } from "./parse-diff.ts";

/** Without `lines`, any change to the file counts. */
type Rule = [kind: FlagKind, files: RegExp, lines?: RegExp];

const RULES: Rule[] = [
  ["ci", /^\.(github\/(workflows|actions)|circleci|buildkite|ci|husky)\//],
  ["ci", /^(\.gitlab-ci|\.travis|\.drone|\.?appveyor|azure-pipelines|bitbucket-pipelines)\.ya?ml$|^Jenkinsfile$/],
  ["ci", /(^|\/)(package|composer)\.json$/, /^\s*"(pre|post)?(test|lint|typecheck|check|verify|ci)(:[\w:-]+)?":\s*"/],
  ["instructions", /(^|\/)((CLAUDE|AGENTS)(\.local)?\.md$|\.claude\/|\.mcp\.json$)/i],
  ["migration", /(^|\/)(migrations?|db\/migrate|alembic\/versions|db\/changelog)\/.*\.(?!(md|mdx|rst|txt)$)\w+$/i],
];

/** Changes to what builds or instructs, and to the database's schema. */
export function planSensitiveFiles(files: readonly FileDiff[]): Flag[] {
  return files.flatMap((file) =>
    RULES.filter(([, names]) => names.test(file.path) || names.test(file.oldPath)).flatMap(([kind, , lines]) =>
      firstChange(kind, file, lines && (({ text }) => lines.test(text))),
    ),
  );
}
