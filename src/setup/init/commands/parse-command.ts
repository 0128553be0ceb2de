// Decides whether a command found in a repo is safe to propose for `verify`.
import type { Step, StepKind } from "./project.ts";

const NOT_ONLY_CHECKING: RegExp[] = [
  // It ships something.
  /(?<![\w./-])(deploy|publish|release|semantic-release|gh-pages|changeset|vercel|netlify|upload)(?![\w./-])/,
  /\b(git (push|commit|tag)|docker|sudo|(npm|pnpm|yarn) version)\b/,
  // It never ends.
  /--watch(All)?(?![\w-]|[= ]false)|\b(nodemon|vitest (watch|dev)|vitest --ui|cypress open|cargo watch)\b/,
  /\bng test(?![^&;|\n]*--(no-watch|watch[= ]false))/,
  // It rewrites files.
  /--(write|fix|apply|auto-?correct|update-?[sS]napshots?)(?![a-z]|-dry-run|=false)/,
  /\b(prettier|gofmt|gofumpt|goimports|tsc|rollup|webpack|mocha)\b[^&;|\n]* -w\b/,
  /\b(jest|vitest)\b[^&;|\n]* (-u|--update)\b|\brubocop\b[^&;|\n]* -[aA]\b|\bgo fmt\b|\bspotless:?[aA]pply\b/,
  /(?<![\w/-])(cargo fmt|ruff format|black|isort|mix format|deno fmt|dprint fmt|oxfmt)(?![\w-])(?![^&;|\n]*--check)/,
];

/** False if the commands deploy, publish, watch, or change the source. */
export function onlyChecks(commands: string): boolean {
  return !NOT_ONLY_CHECKING.some((pattern) => pattern.test(commands));
}

/** The command without the arguments that hold CI's variables. Null unless the rest is plain words and quoted globs. */
export function asPlainWords(command: string): string | null {
  const plain = command
    .replace(/( -[\w-]+)? \S*\$[^\s(]*(?= |$)/g, "")
    .replace(/(["'])([^\s"']+)\1/g, (_, _quote, word: string) => (/[*{]/.test(word) ? `'${word}'` : word));
  const unquoted = plain.replace(/ '[\w./*{},!-]+'(?= |$)/g, "");
  return plain.length <= 200 && /^[\w@%+=:,./ -]+$/.test(unquoted) ? plain : null;
}

/** A tool that checks something: how a command that runs it starts, and what it checks. */
export type Tool = [start: RegExp, kind: StepKind];

/** The step for a command that runs one of `tools`. `prefix` is what runs that tool in a workspace. */
export function parseToolStep(command: string, tools: readonly Tool[], prefix = ""): Step | null {
  const plain = asPlainWords(command);
  if (!plain || !onlyChecks(plain) || /--(target|version|help)\b/.test(plain)) return null;
  for (const [start, kind] of tools) {
    const name = start.exec(`${plain} `)?.[0].trim();
    if (name) return { kind, name, command: prefix + plain };
  }
  return null;
}

/** The first match wins, so that `test:types` is a check of types. */
const NAMES: [RegExp, StepKind | null][] = [
  [/\b(fix|write|watch|dev|update|staged|e2e|integration|browser|docs?|storybook|docker|commits?|commitlint)\b/, null],
  [/\b(format|fmt|prettier)\b/, "format"],
  [
    /\b(typecheck|type-check|tsc|typing|mypy)\b|^types$|\b(check|test|lint)\W(types?|ts)$|^(types?|ts)\W(check|tests?)$/,
    "types",
  ],
  [/\b(lint|eslint|stylelint|vet|clippy|rubocop|knip)\b|^check\b/, "lint"],
  [/^(build|compile)(\W(all|ci|prod))?$/, "build"],
  [/^(ci\W)?tests?(\W(unit|spec|ci|run|cov|coverage))?$/, "test"],
];

/** What a script or a Makefile's target checks, going by its name. */
function parseScriptName(name: string): StepKind | null {
  return NAMES.find(([pattern]) => pattern.test(name.replaceAll("_", "-")))?.[1] ?? null;
}

/** A script's or a target's own commands, and the others that it names. */
export type Scripts = ReadonlyMap<string, { body: string; calls: string[] }>;

/** The step that runs a script, unless it or one that it calls does more than check. */
export function parseScriptStep(name: string, command: string, scripts: Scripts): Step | null {
  const kind = parseScriptName(name);
  if (!kind || !scripts.has(name) || !/^[\w:.-]+$/.test(name)) return null;
  const reached = new Set([name]);
  for (const each of reached) for (const called of scripts.get(each)?.calls ?? []) reached.add(called);
  const body = [...reached].map((each) => scripts.get(each)?.body).join("\n");
  // A formatter that is not told to check is likely to write.
  const isChecking = kind !== "format" || /check|--list-different|--diff| -[cld]\b/.test(body);
  return isChecking && onlyChecks(body) ? { kind, name, command, calls: [...reached].slice(1), body } : null;
}
