import { posix } from "node:path";
import { parse } from "yaml";
import { type Fields, fieldsOf, listOf, textOf } from "../../../system/json-fields.ts";
import { type CiCommand, type RepoFiles, WORKFLOWS } from "./project.ts";

/** In the name of a workflow's file or of a job that ships or rewrites something. */
const NOT_A_CHECK = /(^|[^a-z])(deploy|publish|release|preview|pages|autofix|bench)/i;
const MENTIONS_CHECK = /(^|[^a-z])(ci|tests?|checks?|lint)([^a-z]|$)/i;

/** Actions that do no more than run a program, each with the arguments that it gives unless `args` has others. */
const ACTIONS = new Map([
  ["golangci/golangci-lint-action", ["golangci-lint run", ""]],
  ["dominikh/staticcheck-action", ["staticcheck", "./..."]],
  ["astral-sh/ruff-action", ["ruff", "check"]],
  ["pre-commit/action", ["pre-commit", "run"]],
]);

/** The commands that GitHub Actions runs on a change, and that have to pass. `doubtful` are those of jobs that also ship. */
export function parseCiCommands(files: RepoFiles): { commands: CiCommand[]; doubtful: CiCommand[] } {
  const workflows = [...files]
    .filter(([path]) => path.startsWith(`${WORKFLOWS}/`) && /\.ya?ml$/.test(path))
    .map(([path, text]) => ({ path, workflow: parseWorkflow(text) }));
  const started = workflows.filter(({ path, workflow }) => isCheckName(path) && runsOnChanges(workflow.on));
  const called = started.flatMap(({ workflow }) => listJobs(workflow, isCheckName).map((job) => job.uses));
  const all = workflows.filter((it) => started.includes(it) || called.includes(`./${it.path}`));
  const commandsOf = (isWanted: (id: string) => boolean): CiCommand[] =>
    all.flatMap(({ workflow }) => listJobs(workflow, isWanted).flatMap((job) => listCommands(job, workflow)));
  return { commands: commandsOf(isCheckName), doubtful: commandsOf(buildsAndShips) };
}

function parseWorkflow(text: string): Fields {
  try {
    return fieldsOf(parse(text, { logLevel: "error" }));
  } catch {
    // GitHub does not run a broken workflow either.
    return {};
  }
}

function isCheckName(name: string): boolean {
  return !NOT_A_CHECK.test(name) || MENTIONS_CHECK.test(name);
}

/** A job such as `build-and-deploy` checks first, but its scripts may also ship something. */
function buildsAndShips(id: string): boolean {
  return !isCheckName(id) && /^build.and./i.test(id);
}

/** `on` is one event, a list of them, or a map. */
function runsOnChanges(on: unknown): boolean {
  const events = [on, ...listOf(on), ...Object.keys(fieldsOf(on))];
  const push = fieldsOf(fieldsOf(on).push);
  const isForTagsOnly = "tags" in push && !("branches" in push || "branches-ignore" in push);
  return (
    events.includes("pull_request") || events.includes("merge_group") || (events.includes("push") && !isForTagsOnly)
  );
}

function listJobs(workflow: Fields, isWanted: (id: string) => boolean): Fields[] {
  return Object.entries(fieldsOf(workflow.jobs))
    .filter(([id]) => isWanted(id))
    .map(([, job]) => fieldsOf(job))
    .filter((job) => mustPass(job) && !job.environment && !/^(windows|macos)/i.test(textOf(job["runs-on"]) ?? ""));
}

function mustPass(jobOrStep: Fields): boolean {
  const isForReleases = /^[^!]*refs\/tags|== '(release|schedule)'|^false$/.test(String(jobOrStep.if));
  return jobOrStep["continue-on-error"] !== true && !isForReleases;
}

function listCommands(job: Fields, workflow: Fields): CiCommand[] {
  const defaults = [job, workflow].map((it) => fieldsOf(fieldsOf(it.defaults).run));
  return listOf(job.steps)
    .map(fieldsOf)
    .filter(mustPass)
    .flatMap((step) => {
      const inputs = fieldsOf(step.with);
      const action = textOf(step.uses)?.split("@")[0];
      const places = action ? [inputs] : [step, ...defaults];
      const folder = places.map((it) => textOf(it["working-directory"])).find(Boolean) ?? ".";
      if (!action) return splitScript(textOf(step.run) ?? "", folder);
      // The steps of the repo's own actions are not read, so only the name can show that one is a check.
      if (action.startsWith("./")) return splitScript(action, ".");
      const [program, otherwise] = ACTIONS.get(action) ?? [];
      return program ? splitScript(`${program} ${textOf(inputs.args) ?? otherwise}`, folder) : [];
    });
}

/** `make lint test` is two checks. */
function withOneTarget(command: string): string[] {
  const targets = /^make((?: \w[\w.-]*)+)$/.exec(command)?.[1]?.trim().split(" ");
  return targets?.map((target) => `make ${target}`) ?? [command];
}

/** The commands of a shell script that starts in `start`, each with the folder that it runs in. */
export function splitScript(script: string, start: string): CiCommand[] {
  const commands = script
    .replace(/\\\r?\n/g, " ")
    .replace(/\$\{\{[^\n]{0,300}?\}\}/g, "$VALUE")
    .replace(/(^|\s)#.*/g, "")
    .split(/\n|&&|;/)
    .map((command) =>
      command
        .trim()
        .replace(/\s+/g, " ")
        .replace(/^(\w+=\S* )+|( 2>&1)? \| tee( [^\s|]+)+$/g, ""),
    )
    .filter(Boolean)
    .flatMap(withOneTarget);
  let folder = start;
  return commands.flatMap((command) => {
    const entered = /^\(?(?:cd|pushd) (.*)/.exec(command)?.[1];
    if (entered) folder = posix.join(folder, entered);
    return entered ? [] : { command, folder: folder.replace(/^\.\/?$/, "") };
  });
}
