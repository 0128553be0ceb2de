import type { FileKind } from "./read-file-kinds.ts";

/** A file that a branch adds, changes or deletes. A rename is a deletion and an addition. */
export interface ChangedFile {
  path: string;
  kind: FileKind;
  isNew: boolean;
  /** Whether it has more lines than before. One that was only moved has not. */
  hasGrown: boolean;
}

/** The files to put back to the base's version for each run. Null if that run would show nothing. */
interface TestRunPlan<File> {
  oldTests: File[] | null;
  newTests: File[] | null;
}

export function planTestRuns<File extends ChangedFile>(files: readonly File[]): TestRunPlan<File> {
  const tests = files.filter(({ kind }) => kind !== "source" && kind !== "other");
  // A new part of the harness, such as a runner's config where there was none, changes how the old tests run.
  const changesOldTests = tests.some(({ kind, isNew }) => !isNew || kind === "harness");
  const addsTests = tests.some(({ kind, hasGrown }) => kind === "test" && hasGrown);
  const changesSource = files.some(({ kind }) => kind === "source");
  return {
    oldTests: changesOldTests ? tests : null,
    newTests: addsTests && changesSource ? files.filter((file) => !tests.includes(file)) : null,
  };
}
