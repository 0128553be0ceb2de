import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";

const SCREEN = "src/loop/tui/open-screen.tsx";
/** Libraries that are slow to load and that many runs never call, each with the one function that ralph imports. */
const SLOW_TO_LOAD = { execa: "execa", "simple-git": "simpleGit", "@sindresorhus/slugify": "default" };

/** `name` is "all", "screen" or one command. The text starts with the line by which the launcher tells if it is current. */
export async function makeBundle({ root, folder, name, stamp }) {
  const list = (top) => readdirSync(join(root, top), { recursive: true }).map((path) => `${top}/${path}`);
  const always = ["package.json", "package-lock.json", ...list("bin")];
  // Taken first, so that a file which changes during the build makes the bundle stale.
  const before = new Map([...always, ...list("src")].map((path) => [path, stamp(path)]));
  const { outputFiles, metafile } = await build({
    ...(name === "screen" ? screenOptions(root) : commandOptions(name)),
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
    define: { "process.env.NODE_ENV": '"production"' },
    logLevel: "error",
  });
  const sources = Object.keys(metafile.inputs).filter((path) => path.startsWith("src/"));
  const stamps = [...always, ...sources].map((path) => [path, before.get(path)]);
  const id = randomUUID();
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
  } catch {
    // The bundle is then run without being kept.
  }
  return { id, text: `//${JSON.stringify({ id, from: root, stamps })}\n${outputFiles[0].text}` };
}

/** One script, whose value is a function. Its modules still run only when they are imported. */
function commandOptions(name) {
  return {
    entryPoints: ["src/cli/main.ts"],
    format: "cjs",
    // A script has no `import()`, so one of Node's own modules has to become a `require`.
    supported: { "dynamic-import": false },
    banner: { js: '(function(require,importScreen){"use strict";' },
    footer: { js: "})" },
    plugins: [ownAddress, screenApart, loadOnFirstCall, ...(name === "all" ? [] : [onlyCommand(name)])],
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
    plugins: [ownAddress, replacing(/^react-devtools-core$/, "export default {}")],
  };
}

/** This file finds the package from its own address, which the bundle does not share. */
const ownAddress = {
  name: "own-address",
  setup: (bundler) =>
    bundler.onLoad({ filter: /[\\/]package-files\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, "utf8").replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path).href)),
      loader: "ts",
    })),
};

/** `import()` of a module that exports `then` gives whatever that resolves with. */
const screenApart = replacing(/\/open-screen\.tsx$/, "export const then = (...to) => importScreen().then(...to)");

const loadOnFirstCall = {
  name: "load-on-first-call",
  setup(bundler) {
    const filter = new RegExp(`^(${Object.keys(SLOW_TO_LOAD).join("|")})$`);
    bundler.onResolve({ filter }, ({ path, namespace }) => (namespace === "lazy" ? null : { path, namespace: "lazy" }));
    bundler.onLoad({ filter, namespace: "lazy" }, ({ path }) => ({
      contents: `const call = (...args) => require("${path}").${SLOW_TO_LOAD[path]}(...args);
        export { call as ${SLOW_TO_LOAD[path]} };`,
      resolveDir: bundler.initialOptions.absWorkingDir,
    }));
  },
};

function onlyCommand(name) {
  const isOther = ({ path, importer }) => /cli\/(commands|main)\.ts$/.test(importer) && !path.endsWith(`/${name}.ts`);
  const isCommand = ({ path, kind }) => kind === "dynamic-import" && path !== "./failure.ts";
  return replacing(/^\.\/[a-z]+\.ts$/, "export {}", (found) => isOther(found) && isCommand(found));
}

function replacing(filter, contents, applies = () => true) {
  const namespace = `replaced-${filter.source.replace(/\W/g, "")}`;
  return {
    name: namespace,
    setup(bundler) {
      bundler.onResolve({ filter }, (found) => (applies(found) ? { path: "module", namespace } : undefined));
      bundler.onLoad({ filter: /./, namespace }, () => ({ contents }));
    },
  };
}
