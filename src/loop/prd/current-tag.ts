import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as z from "zod";
import { readTextFile } from "../../system/files.ts";
import { parseJsonAs } from "../../system/json-fields.ts";
import { UserError } from "../../system/user-error.ts";
import { isJsonFile } from "./parse-prd.ts";

const LARGEST_STATE = 1_000_000;
const stateSchema = z.object({ currentTag: z.string().nullish() });

/** Task Master's `.taskmaster/state.json`, if `prdFile` is JSON in `.taskmaster/tasks/` and that file exists. */
export function findTagState(prdFile: string): string | null {
  const folder = dirname(dirname(resolve(prdFile)));
  const state = join(folder, "state.json");
  return isJsonFile(prdFile) && basename(folder) === ".taskmaster" && existsSync(state) ? state : null;
}

/** The tag that the person has chosen in Task Master, or null if there is none. */
export function readCurrentTag(prdFile: string): string | null {
  const file = findTagState(prdFile);
  if (!file) return null;
  const state = parseJsonAs(readTextFile(file, "Task Master state", LARGEST_STATE), stateSchema);
  if (state) return state.currentTag || null;
  throw new UserError(`${file} cannot be read, so ralph cannot tell which tag to build.`, {
    hint: 'It should be JSON such as {"currentTag": "master"}.',
  });
}
