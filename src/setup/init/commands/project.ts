/** The files at the top of a repo and its workflows, by path. Only those that `needsText` accepts need their text. */
export type RepoFiles = ReadonlyMap<string, string>;

export const WORKFLOWS = ".github/workflows";

export function needsText(path: string): boolean {
  const manifests = /^(package\.json|Makefile|Gemfile|pyproject\.toml|requirements(-dev)?\.txt)$/;
  return manifests.test(path) || path.startsWith(`${WORKFLOWS}/`);
}

export type StepKind = "format" | "lint" | "types" | "build" | "test";

/** One part of `verify`. */
export interface Step {
  kind: StepKind;
  /** The tool, script or target that it runs. */
  name: string;
  command: string;
  /** The scripts or targets that it runs in turn, and all their commands. */
  calls?: string[];
  body?: string;
}

/** A command that CI runs. */
export interface CiCommand {
  command: string;
  /** Empty for the repo's top folder. */
  folder: string;
}

/** Names of scripts and targets that run several checks in one go. */
export const RUNS_ALL: readonly string[] = ["ci", "verify", "validate", "all"];

/** What one ecosystem, such as npm or Cargo, makes of a repo. */
export interface Project {
  setup: string | null;
  /** The step that does what a command in a workflow does, if that is a check. */
  fromCi(command: string): Step | null;
  /** What a command runs in turn, if it starts one of the scripts in `RUNS_ALL`. */
  partsOf?(command: string): CiCommand[] | null;
  /** The checks that the repo's own files suggest. They fill in the kinds that CI does not show. */
  fromFiles: Step[];
}
