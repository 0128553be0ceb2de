// Programs that are on PATH, and still cannot be run in the sandbox, because they lead to a folder that it does not show.

import { existsSync, readdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isWithin, realPath, traceRoute } from "../system/paths.ts";
import { findProgram } from "../system/program.ts";
import { isHarmless, type SandboxPolicy } from "./policy.ts";
import { listCommandNeeds, pathEntries } from "./toolchains.ts";

/** `folders` are what `sandbox.read` lacks. A snap needs its daemon, so no folder would help. */
export type HiddenTool = { kind: "hidden"; name: string; folders: string[] } | { kind: "snap"; name: string };

/** The distribution's own programs stay within the system's folders, and there are thousands. */
const SYSTEM_FOLDERS = ["/usr/bin", "/usr/sbin", "/bin", "/sbin"];

/** Looks at the `named` programs, and at all in the owner's own folders on PATH. */
export function listHiddenTools(policy: SandboxPolicy, named: readonly string[]): HiddenTool[] {
  const own = pathEntries(policy.env).filter((entry) => !SYSTEM_FOLDERS.includes(entry));
  const isHidden = hiddenBy(policy);
  return [...new Set([...named, ...own.flatMap(listNames)])].flatMap((name): HiddenTool[] => {
    const program = findProgram(name, policy.env.PATH);
    if (!program) return [];
    if (name !== "snap" && basename(realPath(program)) === "snap") return [{ kind: "snap", name }];
    // A chain of links can also pass through a hidden folder, as with a version manager's `current`.
    const links = traceRoute(program)?.links.map(({ at }) => at) ?? [];
    const hiddenLinks = links.filter((link) => isHidden(dirname(link)) && isWithin(link, realPath(policy.home)));
    const needs = [realPath(program), ...listCommandNeeds(program, policy.env.PATH).filter(existsSync)].filter(
      isHidden,
    );
    const folders = [...needs, ...(needs.length > 0 ? hiddenLinks : [])].map((path) => folderFor(path, policy));
    const outermost = [...new Set(folders)].filter(
      (it, _, all) => !all.some((other) => other !== it && isWithin(it, other)),
    );
    return outermost.length > 0 ? [{ kind: "hidden", name, folders: outermost }] : [];
  });
}

/** The folders of the programs that a failed command's output names and the sandbox hides, as after a wrapper script. */
export function listHiddenFolders(policy: SandboxPolicy, output: string): string[] {
  const programs = (output.match(/(?<![\w.:/])\/[\w.@+/-]+/g) ?? []).filter((path) => findProgram(path, undefined));
  const hidden = programs
    .filter(hiddenBy(policy))
    .filter((path) => isHarmless(path, realPath(policy.home), policy.hide));
  return hidden.map((path) => folderFor(path, policy));
}

function hiddenBy({ installed, read, write }: SandboxPolicy): (path: string) => boolean {
  const shown = [...installed, ...read, ...write].map(realPath);
  return (path) => !shown.some((folder) => isWithin(realPath(path), folder));
}

function listNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // A folder on PATH may be missing, or searchable and not readable.
    return [];
  }
}

/** The tool's whole installation, since it needs what lies beside its `bin`, unless that would show too much. */
function folderFor(path: string, { home, hide }: SandboxPolicy): string {
  if (existsSync(`${path}/.`)) return path;
  const parent = dirname(path);
  const choices = basename(parent) === "bin" ? [dirname(parent), parent] : [parent];
  return choices.find((folder) => isHarmless(folder, realPath(home), hide)) ?? path;
}
