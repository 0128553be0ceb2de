import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const SCREEN = "src/loop/tui/open-screen.tsx";
const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;

/** `name` is "all", "screen", "hook" or "bar". The text starts with the line by which the launcher tells if it is current. */
export async function makeBundle({ root, folder, name, stamp }) {
  const list = (top) => readdirSync(join(root, top), { recursive: true }).map((path) => `${top}/${path}`);
  // npm writes node_modules/.package-lock.json as the last step of an install.
  const always = ["package.json", "package-lock.json", "node_modules/.package-lock.json", ...list("bin")];
  // Taken first, so that a file which changes during the build makes the bundle stale.
  const before = new Map([...always, ...list("src")].map((path) => [path, stamp(path)]));
  const { outputFiles, metafile } = await build({
    ...(name === "screen" ? screenOptions(root) : commandOptions(root, name)),
    absWorkingDir: root,
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    target: "node20",
    jsx: "automatic",
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: "none",
    define: {
      "process.env.NODE_ENV": '"production"',
      // That file finds the package from its own address, which the bundle does not share.
      "import.meta.url": JSON.stringify(pathToFileURL(join(root, "src/system/package-files.ts")).href),
    },
    logLevel: "error",
  });
  const inputs = Object.keys(metafile.inputs);
  const sources = inputs.filter((path) => path.startsWith("src/"));
  // Other installers write no such file, but each of them replaces the package.json of a package that it updates.
  const packages = new Set(inputs.flatMap((path) => PACKAGE_FOLDER.exec(path)?.[0] ?? []));
  const stamps = [
    ...[...always, ...sources].map((path) => [path, before.get(path)]),
    ...[...packages].map((folder) => `${folder}/package.json`).map((path) => [path, stamp(path)]),
  ];
  const id = randomUUID();
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // The bundle is then run without being kept.
  }
  return { id, text: `//${JSON.stringify({ id, from: root, stamps })}\n${outputFiles[0].text}` };
}

/** One script, whose value is a function. Its modules still run only when they are imported. */
function commandOptions(root, name) {
  const alone = `import { runAsProcess } from "./run-command.ts"; runAsProcess(() => import("./${name}.ts"), process.argv.slice(3));`;
  return {
    stdin: { contents: name === "all" ? 'import "./main.ts";' : alone, resolveDir: join(root, "src/cli") },
    format: "cjs",
    // A script has no `import()`, so one of Node's own modules has to become a `require`.
    supported: { "dynamic-import": false },
    banner: { js: '(function(require,importScreen){"use strict";' },
    footer: { js: "})" },
    plugins: [screenApart],
  };
}

function screenOptions(root) {
  const manifest = JSON.stringify(join(root, "package.json"));
  return {
    entryPoints: [SCREEN],
    format: "esm",
    // CommonJS dependencies call `require` for Node's own modules.
    banner: {
      js: `import{createRequire as __createRequire}from"node:module";const require=__createRequire(${manifest});`,
    },
    // Otherwise each line of a stack trace would hold the whole data: address.
    footer: { js: "//# sourceURL=ralph-screen.js" },
    // Ink imports this optional peer, and uses it only when DEV is set.
    plugins: [replacing(/^react-devtools-core$/, "export default {}")],
  };
}

/**
 * Ink awaits at its top level, which a script cannot, so the terminal UI comes from a bundle of its own.
 * `import()` of a module that exports `then` gives whatever that resolves with.
 */
const screenApart = replacing(/\/open-screen\.tsx$/, "export const then = (...to) => importScreen().then(...to)");

function replacing(filter, contents) {
  const namespace = `replaced-${filter.source.replace(/\W/g, "")}`;
  return {
    name: namespace,
    setup(bundler) {
      bundler.onResolve({ filter }, () => ({ path: "module", namespace }));
      bundler.onLoad({ filter: /./, namespace }, () => ({ contents }));
    },
  };
}
