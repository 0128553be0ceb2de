import { dirname, join } from "node:path";
import { listOf } from "../../system/json-fields.ts";
import { realPath } from "../../system/paths.ts";
import type { Permissions } from "./permissions.ts";

const INSTRUCTION_FILES = ["{CLAUDE,CLAUDE.local,AGENTS}.md", ".claude/**"];

/**
 * Claude Code takes a CLAUDE.md in any folder above the checkout for the repo's own. One of those folders is the
 * owner's home, with their personal instructions.
 */
export function withoutOuterInstructions(permissions: Permissions, checkout: string): Permissions {
  const patterns = [checkout, realPath(checkout)].flatMap(listFoldersAbove).flatMap((folder) => {
    // These are globs, in which Claude Code takes no escapes. So a character with a meaning becomes a wildcard.
    const pattern = folder.replace(/[\\*[\]{}()!+@|"]/g, "?");
    return INSTRUCTION_FILES.map((name) => join(pattern, name));
  });
  const claudeMdExcludes = [...new Set([...listOf(permissions.settings.claudeMdExcludes), ...patterns])];
  return { ...permissions, settings: { ...permissions.settings, claudeMdExcludes } };
}

function listFoldersAbove(path: string): string[] {
  return dirname(path) === path ? [] : [dirname(path), ...listFoldersAbove(dirname(path))];
}
