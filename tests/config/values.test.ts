import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { loadConfig } from "../../src/config/load-config.ts";
import { read } from "./read.ts";

const evening = { kind: "range", start: 18 * 60, end: 6 * 60 };

test.for([
  "acme/app",
  "acme/app/",
  "acme/app.git",
  "github.com/acme/app",
  "HTTPS://GitHub.com/acme/app.git",
  "https://www.github.com/acme/app/issues/3?x=1",
  "git@github.com:acme/app.git",
  "git@work-alias:acme/app",
  "ssh://git@github.com:22/acme/app.git",
])("%s is the repo acme/app", (name) => {
  expect(read(`repos: ["${name}"]`).repos).toMatchObject([{ name: "acme/app" }]);
});

test.for([
  ["usage: { week_percent: 65 %, night_usd: $20.50 }", { usage: { week_percent: 65, night_usd: 20.5 } }],
  ["agent: { timeout: 1h30m }\nreview: { settle: 0 }", { agent: { timeout: 5_400_000 }, review: { settle: 0 } }],
  ["agent: { timeout: 2 Hours }", { agent: { timeout: 7_200_000 } }],
  ["schedule: { weekends: 18:00–06:00 }", { schedule: { weekends: evening } }],
  ["schedule: { weekends: 6 PM to 6.00 }", { schedule: { weekends: evening } }],
  ["schedule: { weekends: 12am - 12pm }", { schedule: { weekends: { start: 0, end: 720 } } }],
  ["schedule: { weekdays: Always, timezone: europe/berlin }", { schedule: { timezone: "Europe/Berlin" } }],
  ["sandbox: { mode: Off }\nnotify: { desktop: yes }", { sandbox: { mode: "off" }, notify: { desktop: true } }],
  ['trust: "@renovate[bot]"', { trust: ["renovate[bot]"] }],
  ["repos: [{ name: acme/app, base: 1.10 }]", { repos: [{ base: "1.10" }] }],
  ["agent: { env: { MASK: 022, ON: true } }", { agent: { env: { MASK: "022", ON: "true" } } }],
  ["sandbox: { read: [~/a, $HOME/b, c] }", { sandbox: { read: ["/home/owner/a", "/home/owner/b", "/etc/ralph/c"] } }],
  ["usage:\nagent:\n  timeout:\n", { usage: { night_points: 10 }, agent: { timeout: 5_400_000 } }],
  ["repos:\n- &a { name: a/a, verify: make }\n- { <<: *a, name: b/b }", { repos: [{}, { verify: "make" }] }],
])("%j is read as meant", ([text, expected]) => {
  expect(read(text)).toMatchObject(expected);
});

test.for([
  ["https://github.com/", "https://api.github.com"],
  ["https://git.example.com", "https://git.example.com/api/v3"],
  ["https://git.example.com/api/v3/", "https://git.example.com/api/v3"],
  ["https://git.example.com/api/graphql", "https://git.example.com/api/v3"],
  ["https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["http://127.0.0.1:8080", "http://127.0.0.1:8080"],
])("the API of %s is %s", ([address, api]) => {
  const config = read(`github: { api_url: "${address}" }\nrepos: ${new URL(address).origin}/acme/app`);
  expect(config).toMatchObject({ github: { api_url: api }, repos: [{ name: "acme/app" }] });
});

test("a repo's settings replace the shared ones, and its lists add to them", () => {
  const own = "{ name: a/a, agent: { model: haiku, deny: Own }, review: { ci_rounds: 0 } }";
  expect(read(`agent: { model: opus, deny: Shared }\nrepos: [${own}, b/b]`).repos).toMatchObject([
    { agent: { model: "haiku", deny: ["Shared", "Own"] }, review: { ci_rounds: 0, copilot_rounds: 2 } },
    { agent: { model: "opus", deny: ["Shared"] }, review: { ci_rounds: 2 } },
  ]);
});

test("repos on the command line replace the list, and keep their settings in any letter case", () => {
  expect(read("repos: [{ name: a/a, verify: make }, b/b]", ["A/A", "a/a.git", "c/c"]).repos).toMatchObject([
    { name: "a/a", verify: "make" },
    { name: "c/c", verify: null },
  ]);
});

test("any hours and any duration read back, with either dash", () => {
  const minute = fc.integer({ min: 0, max: 1439 });
  const clock = (minutes: number) => `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  const property = fc.property(minute, minute, fc.constantFrom("-", "–", " — ", " to "), (start, end, dash) => {
    fc.pre(start !== end);
    const text = `notify:\n  quiet: ${clock(start)}${dash}${clock(end)}\nreview:\n  settle: ${clock(start).replace(":", "h")}m`;
    expect(read(text)).toMatchObject({ notify: { quiet: { start, end } }, review: { settle: start * 60_000 } });
  });
  fc.assert(property, { seed: 7, numRuns: 100 });
});

function scratchHome() {
  const home = mkdtempSync(join(tmpdir(), "ralph-config-"));
  onTestFinished(() => rmSync(home, { recursive: true }));
  return home;
}

const TYPED = "schedule:\r\n  weekends: 18:00–06:00\r\n";

test.for([
  ["a BOM and CRLF", Buffer.from(`\ufeff${TYPED}`)],
  ["no-break spaces", Buffer.from(TYPED.replaceAll(" ", "\u00a0"))],
  ["UTF-16", Buffer.from(`\ufeff${TYPED}`, "utf16le")],
  ["the Windows code page", Buffer.from(TYPED.replace("–", "\x96"), "latin1")],
])("a file saved with %s reads the same", ([, bytes]) => {
  const home = scratchHome();
  writeFileSync(join(home, "c.yaml"), bytes);
  expect(loadConfig({ file: "c.yaml", env: { HOME: home }, cwd: home }).schedule.weekends).toEqual(evening);
});

test.for([
  ["in a comment", "concurrency: 2 # Ren\xe9", { concurrency: 2 }, []],
  ["as indentation", "usage:\n\xa0\xa0week_percent:\xa060", { usage: { week_percent: 60 } }, [2]],
  ["in a list", "repos:\n\xa0\xa0-\xa0acme/app\xa0# ours", { repos: [{ name: "acme/app" }] }, [2]],
  ["after a value's colon", "digest:\n  title: log:\xe9t\xe9", { digest: { title: "log:\ufffdt\ufffd" } }, [2]],
  ["before a value's #", "digest:\n  title: caf\xe9#1", { digest: { title: "caf\ufffd#1" } }, [2]],
  ["first in a block", "digest:\n  title: >-\n    \xe9cran", { digest: { title: "\ufffdcran" } }, [2]],
  ["in a duration", "\nagent: { timeout: 2\xa0h }", { agent: { timeout: 7_200_000 } }, [2]],
  ["in hours", "schedule: { weekends: 6\xa0pm\xa0\x96\xa06\xa0am }", { schedule: { weekends: evening } }, [1]],
  ["in a title", "digest:\n  title: Caf\xe9 log", { digest: { title: "Caf\ufffd log" } }, [2]],
])("a file with a byte that is not UTF-8 %s opens, and each damaged value is named", ([, text, values, lines]) => {
  const home = scratchHome();
  writeFileSync(join(home, "c.yaml"), Buffer.from(text, "latin1"));
  const warnings = lines.map((line) => expect.stringContaining(`c.yaml:${line} has a character that is not UTF-8`));
  expect(loadConfig({ file: "c.yaml", env: { HOME: home }, cwd: home })).toMatchObject({ ...values, warnings });
});

test("--config beats RALPH_CONFIG, and only a file that was asked for must exist", () => {
  const home = scratchHome();
  writeFileSync(join(home, "c.yaml"), "");
  const env = { HOME: home, RALPH_CONFIG: "~/gone.yaml" };

  expect(loadConfig({ file: "c.yaml", env, cwd: home }).file).toBe(join(home, "c.yaml"));
  expect(() => loadConfig({ env, cwd: "/" })).toThrow(`${home}/gone.yaml does not exist`);
  expect(loadConfig({ env: { HOME: home }, cwd: home }).file).toBeNull();
});
