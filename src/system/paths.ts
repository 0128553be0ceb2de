import { lstatSync, readlinkSync } from "node:fs";
import { isAbsolute, join, resolve } from "node:path";

/** A path with its links resolved, and the links that were passed on the way. */
interface Route {
  real: string;
  links: { at: string; source: string }[];
}

const MOST_LINKS = 40;

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Null if nothing is there. */
export function traceRoute(path: string): Route | null {
  const links: Route["links"] = [];
  const ahead = path.split("/");
  let real = "/";
  try {
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      const next = join(real, name);
      if (!name || !lstatSync(next).isSymbolicLink()) {
        real = next;
        continue;
      }
      const source = readlinkSync(next);
      if (links.push({ at: next, source }) > MOST_LINKS) return null;
      if (isAbsolute(source)) real = "/";
      ahead.unshift(...source.split("/"));
    }
  } catch {
    return null;
  }
  return { real, links };
}

/** The path with its links resolved, or as it is if nothing is there. */
export function realPath(path: string): string {
  return traceRoute(resolve(path))?.real ?? resolve(path);
}
