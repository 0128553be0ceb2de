// The file in which a repo keeps its rules for the agent.

import { posix } from "node:path";
import { UserError } from "../../system/user-error.ts";
import { decodeText } from "../../text/encoding.ts";
import type { Mirror } from "../../workspace/mirror.ts";
import { listEntries, type TreeEntry } from "../../workspace/trees.ts";

export interface RulesFile {
  path: string;
  mode: string;
  /** Empty for a file that is not there yet. */
  bytes: Buffer;
  text: string;
}

const LINK_MODE = "120000";
/** In the order in which Claude Code prefers them. */
const NAMES = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md"];

/** CLAUDE.md, or AGENTS.md where that is the repo's file: where it is the only one, or CLAUDE.md imports it or links to it. */
export async function readRulesFile(mirror: Mirror, commit: string): Promise<RulesFile> {
  const entries = await listEntries(mirror, commit);
  const find = (path: string): TreeEntry | undefined => entries.find((entry) => entry.path === path);
  const read = async ({ path, mode, id }: TreeEntry): Promise<RulesFile> => {
    const { bytes } = await mirror.git(["cat-file", "blob", id]);
    return { path, mode, bytes, text: decodeText(bytes) };
  };
  const first = NAMES.map(find).find((entry) => entry !== undefined);
  if (!first) return { path: "CLAUDE.md", mode: "100644", bytes: Buffer.alloc(0), text: "" };
  const file = await read(first);
  const pointer = file.mode === LINK_MODE ? file.text : /(?:^|\s)@((?:\.\.?\/)?AGENTS\.md)\b/.exec(file.text)?.[1];
  const target = pointer === undefined ? undefined : find(posix.join(posix.dirname(file.path), pointer));
  if (target && target.mode !== LINK_MODE) {
    const imported = await read(target);
    return { ...imported, text: `${file.text}\n${imported.text}` };
  }
  if (file.mode !== LINK_MODE) return file;
  throw new UserError(`${file.path} is a link to something that is no file in the repository.`, {
    hint: "Mend the link, or set review.lessons to false.",
  });
}
