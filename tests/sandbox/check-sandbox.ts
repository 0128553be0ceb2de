import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findProgram } from "../../src/system/program.ts";
import { createWorld } from "../workspace/world.ts";

const BROWSER_TEST = `
import assert from "node:assert";
import { once } from "node:events";
import { createServer } from "node:http";
import { chromium } from "playwright-core";
const server = createServer((_, response) => response.end('<html><button onclick="this.innerText = 42">Go</button>'));
await once(server.listen(0, "127.0.0.1"), "listening");
const args = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
const browser = await chromium.launch({ executablePath: process.argv[2], args });
const page = await browser.newPage();
await page.goto("http://127.0.0.1:" + server.address().port);
await page.click("button");
assert.equal(await page.innerText("button"), "42");
console.log("clicked in Chromium", browser.version());
await browser.close();
server.close();
`;

/** The owner's own npm fetches the package, so that no registry setting of theirs has to enter the sandbox. */
function browserProject(world) {
  const manifest = { scripts: { test: 'node test.mjs "$(command -v chromium)"' } };
  world.commit({ ".gitignore": "node_modules\n", "package.json": JSON.stringify(manifest), "test.mjs": BROWSER_TEST });
  const npm = (...args) => execFileSync("npm", [...args, "--loglevel=error"], { cwd: world.origin, encoding: "utf8" });
  npm("install", "--offline", "--no-audit", `./${npm("pack", "playwright-core").trim()}`);
  world.owner("rm -r node_modules");
  world.commit({});
  return { setup: "npm ci --offline --no-audit", verify: "npm test" };
}

function pythonProject(world) {
  world.commit({ "sums.py": '"""\n>>> 6 * 7\n42\n"""\n' });
  return {
    setup: "python3 -m venv .venv",
    verify: "source .venv/bin/activate && python -m doctest sums.py && pip --version",
  };
}

function rustProject(world) {
  world.commit({
    "Cargo.toml": '[package]\nname = "sums"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/main.rs": "fn main() {}\n#[test]\nfn multiplies() { assert_eq!(6 * 7, 42); }\n",
  });
  return { setup: "cargo build --offline", verify: "cargo test --offline" };
}

// The scratch HOME has no toolchains, so the sandbox is told where the real ones are.
const variables = Object.fromEntries(
  Object.entries({ PYENV_ROOT: ".pyenv", RUSTUP_HOME: ".rustup" })
    .map(([name, folder]) => [name, process.env[name] ?? join(homedir(), folder)])
    .filter(([, folder]) => existsSync(folder)),
);

for (const [needs, create] of Object.entries({
  chromium: browserProject,
  python3: pythonProject,
  cargo: rustProject,
})) {
  const program = findProgram(needs, process.env.PATH);
  if (!program) {
    console.log(`skipped  ${needs} is not on PATH`);
    continue;
  }
  const world = await createWorld(null);
  try {
    const { setup, verify } = create(world);
    const workspace = await world.workspace({ variables });
    const prepared = await world.run(workspace, setup);
    const { kind, output } = prepared.kind === "passed" ? await world.run(workspace, verify) : prepared;
    console.log(`${kind}   ${program}: ${kind === "passed" ? output.trim().split("\n").at(-1) : output}`);
    if (kind !== "passed") process.exitCode = 1;
  } finally {
    await world.remove();
  }
}
