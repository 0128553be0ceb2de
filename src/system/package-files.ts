import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root: string = fileURLToPath(new URL("../..", import.meta.url));

/** The path of a file that ships in the package, such as `prompts/implement.md`. */
export function packageFile(path: string): string {
  return join(root, path);
}

/** Loads a module from the installed package instead of the bundle, as a native addon must be. */
export function requireInstalled(name: string): unknown {
  return createRequire(import.meta.url)(name);
}

export function packageVersion(): string {
  return (requireInstalled(packageFile("package.json")) as { version: string }).version;
}
