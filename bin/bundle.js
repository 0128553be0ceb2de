import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

/** A daemon loads chunks of its bundle long after it starts, so a replaced bundle is kept this long. */
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

/** Bundles src/ into `target`, atomically. Returns the folder to run, which is temporary if the cache is read-only. */
export async function makeBundle(root, target) {
  let draft;
  try {
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    draft = mkdtempSync(`${target}.draft-`);
  } catch {
    const temporary = mkdtempSync(join(tmpdir(), "ralph-bundle-"));
    process.on("exit", () => rmSync(temporary, { recursive: true, force: true }));
    await compile(root, temporary);
    return temporary;
  }
  try {
    await compile(root, draft);
    if (!existsSync(join(target, "main.mjs"))) rmSync(target, { recursive: true, force: true });
    renameSync(draft, target);
  } catch (error) {
    // Another ralph may have finished the same bundle first.
    if (!existsSync(join(target, "main.mjs"))) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  pruneBundles(dirname(target));
  return target;
}

function pruneBundles(folder) {
  for (const name of readdirSync(folder)) {
    const made = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - made > KEEP_MS) rmSync(join(folder, name), { recursive: true, force: true });
  }
}

function compile(root, outdir) {
  const manifest = JSON.stringify(join(root, "package.json"));
  return build({
    absWorkingDir: root,
    entryPoints: ["src/cli/main.ts"],
    outdir,
    outExtension: { ".js": ".mjs" },
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    target: "node20",
    jsx: "automatic",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    define: { "process.env.NODE_ENV": '"production"' },
    // CommonJS dependencies call `require` for Node's own modules.
    banner: {
      js: `import{createRequire as __createRequire}from"node:module";const require=__createRequire(${manifest});`,
    },
    logLevel: "error",
    plugins: [{ name: "ralph", setup: adaptModules }],
  });
}

function adaptModules(bundler) {
  // This file finds the package from its own address, which the bundle does not share.
  bundler.onLoad({ filter: /[\\/]package-files\.ts$/ }, ({ path }) => ({
    contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path).href)),
    loader: "ts",
  }));
  // Ink imports this optional peer, and uses it only when DEV is set.
  bundler.onResolve({ filter: /^react-devtools-core$/ }, ({ path }) => ({ path, namespace: "empty" }));
  bundler.onLoad({ filter: /./, namespace: "empty" }, () => ({ contents: "export default {}" }));
}
