import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { UserError } from "../../src/system/user-error.ts";
import { listKeys } from "./json-schema.ts";
import { mistakeIn, read } from "./read.ts";

test.for([
  ["usage:\n  week_precent: 70", 2, "Did you mean week_percent?"],
  ["usage:\n  Week-Percent: 70", 2, "Did you mean week_percent?"],
  ["notify:\n  nfty: topic", 2, "Did you mean ntfy?"],
  ["concurrency: 1\nverify: make", 2, "It belongs under a repo in repos."],
  ["agent:\n  trust: [friend]", 2, "It belongs at the top level"],
  ["constructor: 1", 1, "The keys there are: repos, github"],
  ["repos:\n  - acme/app:\n      verify: make", 2, "- name: acme/app"],
  ["repos:\n  - a/a\n  -\n  - just-a-name\n  - b/b", 4, "owner/repo"],
  ["repos:\n  - a/a\n  - setup: make", 3, "repos[1].name is missing"],
  ["repos:\n  - a/a\n  - https://github.com/A/A", 3, "listed again"],
  ["repos:\n  - https://git.example.com/acme/app", 2, "api_url: https://git.example.com"],
  ["repos:\n  - name: a/a\n    verify: ! grep -r TODO", 3, "Put quotes"],
  ["repos:\n  - name: a/a\n    verify: “npm test”", 3, "straight quotes"],
  ["repos:\n  - name: a/a\n    copy:\n      ../out: ~/x", 4, "not a path inside the checkout"],
  ["\nusage:\n  week_percent: 0.7", 3, "from 1 to 100"],
  ["usage:\n  night_points: 1,5", 2, "night_points: 10"],
  ["agent:\n  timeout: 90", 2, "a duration with its unit"],
  ["agent:\n  billing: api", 2, "night_usd"],
  ["agent:\n  env:\n    GH_TOKEN: x", 3, "never hold a GitHub token"],
  ["schedule:\n  weekdays: 6-9", 2, "a range of times"],
  ["schedule:\n  weekdays: 25:00-06:00", 2, "a range of times"],
  ["schedule:\n  timezone: Mars/Olympus", 2, "IANA"],
  ["labels:\n  ready: Backlog", 2, "so is labels.backlog"],
  ["usage:\n\tnight_points: 5", 2, "Indent with spaces"],
  ["concurrency: 1\nconcurrency: 2", 2, "write each key once"],
  ["trust:\n  - @friend", 2, "starts with @"],
])("%j is refused at line %i", ([text, line, words]) => {
  expect(mistakeIn(text)).toMatch(new RegExp(`/etc/ralph/config.yaml:${line}\\b`));
  expect(mistakeIn(text)).toContain(words);
});

test.for([
  "github: { token_file: ghp_hushhushhushhushhushhush }",
  "github: { token: hush }",
  "notify: { webhook: hooks.example.com/hush }",
  "notify: https://hooks.example.com/hush",
  "notify: { ntfy: 'htps://me:hush@ntfy.example.com/topic' }",
  "notify: { ntfy: 'https://me:hush hush@ntfy.example.com/topic' }",
  "agent: { env: KEY=hush }",
])("the secret in %j is not repeated", (text) => {
  expect(mistakeIn(text)).not.toContain("hush");
});

test("a repo on the command line is checked like one in the file", () => {
  expect(mistakeIn("", ["app"])).toContain("owner/repo");
  expect(mistakeIn("", ["https://git.example.com/acme/app"])).toContain("--api-url https://git.example.com");
});

function expectReadOrExplained(text: string): void {
  try {
    expect(read(text).concurrency).toBeGreaterThan(0);
  } catch (error) {
    expect(error).toBeInstanceOf(UserError);
    expect(error.message).toMatch(/\/etc\/ralph\/config\.yaml:[1-9]/);
  }
}

test("any value under any key is read, or refused with its file and line", () => {
  const nest = (value, name: string) =>
    name === "repos[]" ? { repos: [{ name: "a/a", ...value }] } : { [name]: value };
  const property = fc.property(fc.constantFrom(...listKeys()), fc.jsonValue({ maxDepth: 2 }), (key, value) =>
    expectReadOrExplained(stringify(key.split(".").reduceRight(nest, value))),
  );
  fc.assert(property, { seed: 7, numRuns: 300 });
});

test("so is any jumble of YAML", () => {
  const pieces = [
    "repos:",
    "agent:",
    "env:",
    "name:",
    "a/a",
    "\n",
    "\n  ",
    "- ",
    " ",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "---",
  ];
  const piece = fc.constantFrom(...pieces, ..."[]{}'\"|#,~1", "!!set ", "!!binary ", "__proto__: ");
  const property = fc.property(fc.string({ unit: piece, maxLength: 12 }), expectReadOrExplained);
  fc.assert(property, { seed: 7, numRuns: 400 });
});
