import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { findLimiter, MOST_TASKS } from "../../src/sandbox/limits.ts";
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

// With an open network these share the machine's ports, so they keep off the usual ones.
function redisProject(world) {
  world.commit({ "README.md": "\n" });
  return {
    setup: "true",
    start:
      "redis-server --port 16379 --bind 127.0.0.1 --dir /tmp --daemonize yes && until redis-cli -p 16379 ping; do sleep 0.1; done",
    verify: 'test "$(redis-cli -p 16379 incrby sum 42)" = 42 && redis-server --version',
  };
}

function postgresProject(world) {
  world.commit({ "README.md": "\n" });
  return {
    setup: "true",
    start:
      'cd "$(pg_config --bindir)" && ./initdb -D /tmp/db -A trust && ./pg_ctl -D /tmp/db -o "-k /tmp -p 15432" -w start',
    verify: "psql -h 127.0.0.1 -p 15432 -Atc 'select version()' postgres",
  };
}

const THREADS = `import threading, time
threading.stack_size(65536)
for _ in range(${MOST_TASKS + 100}): threading.Thread(target=time.sleep, args=[600], daemon=True).start()`;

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
  "redis-server": redisProject,
  pg_config: postgresProject,
})) {
  const program = findProgram(needs, process.env.PATH);
  if (!program) console.log(`skipped  ${needs} is not on PATH`);
  else if (create === postgresProject && process.getuid() === 0)
    console.log("skipped  PostgreSQL does not run as root");
  else for (const network of ["open", "listed"]) await checkProject(`${program}, network ${network}`, create, network);
}
await checkLimits();

async function checkProject(name, create, network) {
  const world = await createWorld(null);
  try {
    const { setup, start, verify } = create(world);
    const workspace = await world.workspace({ variables, network });
    const prepared = await world.run(workspace, setup);
    const step = { services: start && { command: start, timeoutMs: 60_000 } };
    const { kind, output } = prepared.kind === "passed" ? await world.run(workspace, verify, { step }) : prepared;
    console.log(`${kind}   ${name}: ${kind === "passed" ? output.trim().split("\n").at(-1) : output}`);
    if (kind !== "passed") process.exitCode = 1;
  } finally {
    await world.remove();
  }
}

async function checkLimits() {
  const limiter = await findLimiter("200M", process.env);
  if (limiter.kind === "unavailable") return console.log(`skipped  the limits: ${limiter.reason}`);
  const world = await createWorld();
  try {
    const workspace = await world.workspace({
      memory: "200M",
      variables: { XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR },
    });
    const roomy = await world.workspace({
      name: "2",
      memory: "off",
      variables: { XDG_RUNTIME_DIR: process.env.XDG_RUNTIME_DIR },
    });
    for (const [name, place, command, limits] of [
      ["an ordinary command", workspace, 'word=set; test "$word" = set -a -z "$XDG_RUNTIME_DIR"', []],
      ["a leak", workspace, "head -c 400M /dev/zero | tail", ["memory"]],
      ["a full /tmp", workspace, "head -c 400M /dev/zero >/tmp/big", ["memory"]],
      // Threads count as processes do, and cost far less. It ends by itself a little past the limit.
      ["endless threads", roomy, `python3 -c '${THREADS}'`, ["tasks"]],
    ]) {
      const { kind, blocked } = await world.run(place, command, { timeoutMs: 600_000 });
      const isRight = String(blocked.limitsHit) === String(limits) && (kind === "passed") === (limits.length === 0);
      console.log(
        `${isRight ? "passed" : "failed"}   limits, ${name}: it ${kind}, and hit ${blocked.limitsHit[0] ?? "none"}`,
      );
      if (!isRight) process.exitCode = 1;
    }
  } finally {
    await world.remove();
  }
}
