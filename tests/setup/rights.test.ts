import { execFileSync } from "node:child_process";
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { renderScopeFix, renderTokenForms } from "../../src/github/token-hints.ts";
import { checkSignKey } from "../../src/setup/doctor/check-sign-key.ts";
import { planRuleChecks } from "../../src/setup/doctor/plan-rule-checks.ts";
import { APP } from "../support/scene.ts";
import { quickTest } from "../support/world.ts";
import { addProgram, put } from "./machine.ts";

const SIGNED = { type: "required_signatures" };
const named = (operator, pattern, negate = false) => ({
  type: "branch_name_pattern",
  pattern: { operator, pattern, negate },
});
const address = (pattern) => ({ type: "committer_email_pattern", pattern: { operator: "ends_with", pattern } });

test.for([
  ["base", SIGNED, false, "fail", "cannot be merged"],
  ["base", { ...SIGNED, canBypass: true }, false, "warn", "only by bypassing"],
  ["base", SIGNED, true, "ok", "none found"],
  ["base", { type: "pull_request" }, false, "ok", "none found"],
  ["own", SIGNED, false, "fail", "github.sign_key is not set"],
  ["own", SIGNED, true, "ok", "none found"],
  ["own", { type: "creation" }, false, "fail", "restricts new branches"],
  ["own", { type: "creation", canBypass: true }, false, "ok", "none found"],
  ["own", { type: "update", canBypass: null }, false, "warn", "may refuse"],
  ["own", { type: "non_fast_forward" }, false, "ok", "none found"],
  ["own", { type: "required_linear_history" }, false, "warn", "merge commits"],
  ["own", named("regex", "^(feat|fix)/"), false, "fail", 'must match "^(feat|fix)/"'],
  ["own", named("regex", "^(feat|ralph)/"), false, "ok", "none found"],
  ["own", named("regex", String.raw`\Aralph/`), false, "warn", "may refuse"],
  ["own", named("starts_with", "ralph", true), false, "fail", "must not start with"],
  ["own", named("contains", "wip", true), false, "ok", "none found"],
  ["own", address("@acme.example"), false, "fail", "the address in a commit"],
  ["own", address("@example.com"), false, "ok", "none found"],
  ["own", { ...address("."), type: "commit_message_pattern" }, false, "warn", "each commit message"],
])("on the %s branch, %j, with a key: %s, is %s", ([where, rule, hasSignKey, status, text]) => {
  const on = (branch) => ({
    isComplete: true,
    rules: branch === where ? [{ source: "it", canBypass: false, ...rule }] : [],
  });
  const branches = { base: { name: "main", ...on("base") }, own: { name: "ralph/1-x", ...on("own") } };

  expect(planRuleChecks({ name: "rules", ...branches, email: "me@example.com", hasSignKey })).toMatchObject([
    { status, detail: expect.stringContaining(text) },
  ]);
});

test.for([
  ["ghp_a", "/t", "https://github.com/settings/tokens, and tick `workflow`"],
  ["gho_a", "gh auth token", /^Run: gh auth refresh -h github.com -s workflow$/],
  ["gho_a", "GH_TOKEN", "Then set GH_TOKEN to"],
])("a scope is added to %s from %s", ([token, source, fix]) => {
  expect(renderScopeFix("workflow", { apiUrl: "https://api.github.com", token, source })).toMatch(fix);
});

test.for([
  ["https://api.github.com", ["acme/a", "Acme/b"], "https://github.com", "acme"],
  ["https://api.acme.ghe.com", ["acme/a", "other/b"], "https://acme.ghe.com", null],
  ["https://git.example.com/api/v3", ["acme/a"], "https://git.example.com", "acme"],
])("the token form for %s and %j", ([api, repos, origin, owner]) => {
  const form = new URL(/http\S+/.exec(renderTokenForms(api, repos))[0]);
  expect([form.origin, form.searchParams.get("target_name")]).toEqual([origin, owner]);
  expect(form.search).toContain("contents=write&issues=write&pull_requests=write&actions=read&statuses=read");
});

test.for([
  ["a plain key", "", () => {}, "ok", "no passphrase"],
  ["a key with a passphrase", "open sesame", () => {}, "fail", "needs a passphrase"],
  ["a key that others can read", "", (key) => chmodSync(key, 0o644), "fail", "other users can read"],
  ["a file that is no key", "", (key) => writeFileSync(key, "text"), "fail", "cannot sign"],
])("signing with %s", async ([, passphrase, spoil, status, text]) => {
  const dir = mkdtempSync(join(tmpdir(), "ralph-key-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const [key, env] = [join(dir, "key"), { PATH: "/usr/bin:/bin" }];
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", key], { env });
  spoil(key);

  expect(await checkSignKey(key, env, new AbortController().signal)).toMatchObject({
    status,
    detail: expect.stringContaining(text),
  });
});

quickTest(
  "doctor reads rules and scopes, and prints only text into a pipe",
  async ({ scene, ralph, owner, github }) => {
    const classic = (pattern, isAdminEnforced) => [{ pattern, requiresSignatures: true, isAdminEnforced }];
    for (const name of ["classic", "exempt", "free"]) {
      await owner.createsRepo(`acme/${name}`);
      ralph.configureRepo(`acme/${name}`);
    }
    github.repo(APP).ruleset = { refs: /main/, rules: ["required_signatures"] };
    github.repo("acme/classic").protections = classic("ma*", false);
    github.repo("acme/classic").roles.set(github.user("owner"), "write");
    github.repo("acme/exempt").ruleset = { refs: /ralph/, bypassedBy: [github.user("owner")] };
    github.repo("acme/exempt").protections = classic("**", true);
    const message = "Upgrade to GitHub Pro or make this repository public to enable this feature.";
    github.intercept(/free\/rules/, { kind: "answer", status: 403, body: { message } }, { times: 2 });
    github.token("owner").scopes = ["repo"];
    const saved = put(join(scene.home, "my token"), "token-owner\n", 0o600);
    ralph.configure({ github: { token_file: saved }, sandbox: { mode: "off" } });

    const { stdout, stderr } = await ralph.exitsWith(1, "doctor", "--deep");

    expect(stdout.match(/^\w+ +\S+ rules: .*/gm)).toEqual([
      expect.stringMatching(/^fail +acme\/app .*ruleset "Branches" requires signed commits on main/),
      expect.stringMatching(/^fail +acme\/classic .*protection for "ma\*" requires signed commits on main/),
      expect.stringMatching(/^fail +acme\/exempt .*protection for "\*\*" requires signed commits on main/),
      expect.stringMatching(/^ok +acme\/free /),
    ]);
    expect(stderr).toMatch(/^[\d:]+ acme\/app: fetching$/m);
    addProgram(scene, "gh", '[ "$2" = refresh ] || echo token-renewed');
    execFileSync("sh", ["-c", /Without `workflow`.*\n +Fix: Run: (.*)/.exec(stdout)[1]], { env: ralph.env });
    expect(readFileSync(saved, "utf8")).toBe("token-renewed\n");
  },
);
