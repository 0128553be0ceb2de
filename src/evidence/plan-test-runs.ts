import type { FileKind } from "./file-kinds.ts";

/** A file that a branch adds, changes or deletes. A rename is a deletion and an addition. */
export interface ChangedFile {
  path: string;
  kind: FileKind;
  isNew: boolean;
}

/** The files to put back to the base's version for each run. Null if that run would show nothing. */
interface TestRunPlan<File> {
  oldTests: File[] | null;
  newTests: File[] | null;
}

export function planTestRuns<File extends ChangedFile>(files: readonly File[], addsTests: boolean): TestRunPlan<File> {
  const tests = files.filter(({ kind }) => kind !== "source" && kind !== "other");
  // A new part of the harness, such as a runner's config where there was none, changes how the old tests run.
  const changesOldTests = tests.some(({ kind, isNew }) => !isNew || kind === "harness");
  const changesSource = files.some(({ kind }) => kind === "source");
  return {
    oldTests: changesOldTests ? tests : null,
    newTests: addsTests && changesSource ? files.filter((file) => !tests.includes(file)) : null,
  };
}
