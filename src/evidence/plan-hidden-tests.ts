import type { Flag } from "./flag.ts";
import type { TestFile } from "./parse-test-file.ts";

export function planHiddenTests(_file: TestFile): Flag[] {
  return [];
}
