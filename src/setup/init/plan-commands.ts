import { onlyChecks } from "./commands/parse-command.ts";
import { parseCiCommands } from "./commands/parse-workflows.ts";
import { planMake } from "./commands/plan-make.ts";
import { planNode } from "./commands/plan-node.ts";
import { planPython } from "./commands/plan-python.ts";
import { planRuby, planToolchain } from "./commands/plan-toolchains.ts";
import { type CiCommand, type Project, type RepoFiles, RUNS_ALL, type Step } from "./commands/project.ts";

export interface Commands {
  setup: string | null;
  verify: string | null;
}

interface Proposal extends Commands {
  hasTests: boolean;
  /** Commands of CI that look like checks, and that `verify` does not cover. */
  leftOut: string[];
}

/** Checkers that come with no toolchain, and that `setup` does not install. */
const SEPARATE_TOOL = /(?<=^[\t @-]*|&& )(golangci-lint|staticcheck|golint|gofumpt|gotestsum|shellcheck)(?= |$)/gm;
/** A script that calls these by their bare names would miss the environment that `setup` makes. */
const PYTHON_TOOL = /^[\t @-]*(python3? -m|pytest|ruff|black|flake8|mypy|tox)\b/m;

/** CI may run one tool for a dozen sets of features. The rest are named. */
const MOST_RUNS_OF_A_TOOL = 3;

const CHECK_WORDS =
  "lint|check|tests?|fmt|format|types?|typecheck|tox|nox|pre-commit|clippy|mypy|ruff|staticcheck|shellcheck|eslint|prettier|biome|tsc|vitest|jest|mocha|pytest|unittest";
/** Whatever its name, a script that CI needs to pass is worth the owner's look. */
const RUNS_A_SCRIPT = /^(npm|pnpm|yarn|bun) run [\w:.$-]+( |$)/;
const NAMES_A_CHECK = new RegExp(`(?<!--)\\b(${CHECK_WORDS}|build$|(${RUNS_ALL.join("|")})$)\\b`);
const NOT_A_CHECK_COMMAND =
  /\b(install|setup(?!\.py)|add|sync|config|deps\.get)\b|^(npm ci|echo|printf|sed|cp|mv|rm|mkdir|cat|grep|git|export|if|then|test)\b/;

/**
 * The commands that a repo's files and workflows suggest. Of the repo's text, only plain words become part of one, and
 * only as the name of a script or as the arguments of a known checker.
 */
export function planCommands(files: RepoFiles, isInstalled: (program: string) => boolean): Proposal {
  const [make, node] = [planMake(files), planNode(files)];
  const { commands, doubtful } = parseCiCommands(files);
  // Each part of a script such as `ci` is judged alone, since the script may do more than check.
  const partsOf = (it: CiCommand): CiCommand[] =>
    it.folder ? [it] : (make.partsOf?.(it.command) ?? node?.partsOf?.(it.command) ?? [it]);
  const all = commands.flatMap(partsOf);
  const ci = [...new Set(all.flatMap(({ command, folder }) => (folder ? [] : command)))];
  const python = planPython(files, ci);
  const languages = [planToolchain(files, ci), python, planRuby(files), node].filter((it) => it !== null);
  const canRun = ({ body = "", command }: Step): boolean =>
    ((body || command).match(SEPARATE_TOOL) ?? []).every(isInstalled) && !(python && PYTHON_TOOL.test(body));
  const steps = planVerify(languages, make, ci, canRun);
  const isCovered = (command: string): boolean => [...languages, make].some((it) => covers(steps, it.fromCi(command)));
  const isMissing = ({ command, folder }: CiCommand): boolean =>
    !NOT_A_CHECK_COMMAND.test(command) && (folder !== "" || !isCovered(command));
  const leftOut = [...commands, ...doubtful]
    .filter((it) => looksLikeCheck(it.command) && partsOf(it).some(isMissing))
    .map(({ command, folder }) => (folder ? `(cd ${folder} && ${command})` : command));
  return {
    setup: languages.flatMap(({ setup }) => setup ?? []).join(" && ") || null,
    verify: steps.map(({ command }) => command).join(" && ") || null,
    hasTests: steps.some(runsTests),
    leftOut: [...new Set(leftOut)],
  };
}

/** The steps of all projects, with the tests last. */
function planVerify(languages: Project[], make: Project, ci: string[], canRun: (step: Step) => boolean): Step[] {
  const inCi = (project: Project): Step[] => ci.flatMap((command) => project.fromCi(command) ?? []).filter(canRun);
  // A Makefile wraps the other tools, so what CI checks through it needs no second step.
  const wrapped = inCi(make);
  const direct = languages.flatMap((it) => planSteps(inCi(it), withOtherKinds(it.fromFiles.filter(canRun), wrapped)));
  // Its other targets serve only if nothing else runs tests.
  const fallback = [...direct, ...wrapped].some(runsTests) ? [] : withOtherKinds(make.fromFiles.filter(canRun), direct);
  const all = [...direct, ...planSteps(wrapped, fallback)];
  return [...all.filter((step) => !isTest(step)), ...all.filter(isTest)];
}

/** One project's steps in CI's order, each once. */
function planSteps(inCi: Step[], fromFiles: Step[]): Step[] {
  const all = [...inCi, ...withOtherKinds(fromFiles, inCi)];
  const distinct = all.filter((step, index) => all.findIndex(({ command }) => command === step.command) === index);
  const unique = distinct.filter(
    (step) => distinct.filter(({ name }) => name === step.name).indexOf(step) < MOST_RUNS_OF_A_TOOL,
  );
  // `test:ci` and `test:coverage` are the same tests again.
  const tests = unique.filter(isTest);
  const test = tests.find(({ name }) => name === "test") ?? tests[0];
  const steps = unique.filter((step) => !isTest(step) || step === test);
  const runs = (caller: Step, { name }: Step): boolean => caller.calls?.includes(name) ?? false;
  return steps.filter((step) => !steps.some((other) => runs(other, step) && !runs(step, other)));
}

function withOtherKinds(steps: Step[], others: Step[]): Step[] {
  return steps.filter((step) => !others.some(({ kind }) => kind === step.kind));
}

function covers(steps: Step[], step: Step | null): boolean {
  return (
    step !== null && steps.some(({ command, calls = [] }) => command === step.command || calls.includes(step.name))
  );
}

function isTest({ kind }: Step): boolean {
  return kind === "test";
}

function runsTests(step: Step): boolean {
  return isTest(step) || (step.calls ?? []).includes("test");
}

/** A pipeline usually gathers a value, and a line that starts with no program is the rest of a quoted text. */
function looksLikeCheck(command: string): boolean {
  const mayCheck = NAMES_A_CHECK.test(command) || (RUNS_A_SCRIPT.test(command) && onlyChecks(command));
  return /^([\w$]|\.\/)[^|]*$/.test(command) && mayCheck;
}
