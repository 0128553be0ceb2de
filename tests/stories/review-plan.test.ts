import { describe, expect } from "vitest";
import { bash, commit, read } from "../support/model/turns.ts";
import { lines } from "../support/planted.ts";
import { plantPulls } from "../support/pull-world.ts";
import { APP, done } from "../support/scene.ts";
import { plainTest, test } from "../support/world.ts";

const LIST = lines(60, "line");
const changing = (path, line, to) => ({ [path]: LIST.replace(`line ${line}\n`, `${to}\n`) });
/** One pixel, in bytes that are all ASCII. */
const GIF = atob("R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs=");
const SUITE = ["adds", "subtracts"].map((name) => `test("${name}", () => {\n  expect(${name}()).toBe(1);\n});\n`);

const reviewOf = async (ralph) => JSON.parse((await ralph.exitsWith(0, "review", "--json")).stdout);

describe("the review plan", () => {
  plainTest("on twenty pull requests it finds all that was planted and nothing else", async ({ scene }) => {
    const { owner, agent, ralph, github } = scene;
    await owner.pushes(APP, "main", {
      ...{ "routes.txt": LIST, "config.txt": LIST, "old.txt": "old\n" },
      ...{ "a.test.js": SUITE.join(""), "b.test.js": SUITE[0].replaceAll("adds", "b"), "c.test.js": SUITE[1] + LIST },
    });
    ralph.configureRepo(APP, { verify: "if [ -e uses-old.txt ]; then cat old.txt; fi" });
    const plain = (name) => ({ [`${name}.txt`]: `${name}\n` });
    const pulls = await plantPulls(scene, [
      ...[changing("routes.txt", 1, "one"), changing("routes.txt", 1, "two"), changing("routes.txt", 1, "three")],
      changing("routes.txt", 50, "far away"),
      ...[changing("config.txt", 9, "five"), changing("config.txt", 9, "six")],
      ...[{ "old.txt": null }, plain("h"), plain("i"), plain("uses-old")],
      ...[{ "a.test.js": SUITE[0] }, { "b.test.js": null }, { "c.test.js": null, "tests/c.test.js": SUITE[1] + LIST }],
      ...["n", "o", "p", "q", "r", "s"].map(plain),
    ]);
    await owner.filesReadyIssue("The twentieth");
    agent.commits("t.txt");
    await ralph.runs();

    const [plan] = (await reviewOf(ralph)).repos;
    const waiting = plan.pulls.filter(({ group }) => group === "wait");
    expect(waiting.map(({ number, reasons }) => [number, ...reasons])).toEqual([
      [2, "will conflict with #1 in routes.txt"],
      [3, "will conflict with #1 in routes.txt"],
      [6, "will conflict with #5 in config.txt"],
      [10, "fails verify together with #7"],
    ]);
    const flags = plan.pulls.flatMap((pull) =>
      pull.flags.map((it) => `${pull.number} ${it.kind} ${it.path}:${it.line}`),
    );
    expect(flags).toEqual(["11 test-deleted a.test.js:4", "12 test-deleted b.test.js:1"]);
    expect(plan.order).toEqual([1, 4, 5, 7, 8, 9, 13, 14, 15, 16, 17, 18, 19, 21, 11, 12]);
    expect(plan.hot_files).toEqual([{ path: "routes.txt", numbers: [1, 2, 3] }]);
    expect(plan.together).toMatchObject({ kind: "passed", failures: [{ numbers: [10] }] });
    expect(await owner.digest()).toMatch(
      /Quick merges \(14\).*Need care \(2\).*Must wait \(4\).*After #N.*cat: old.txt/s,
    );
    expect(await owner.branches(APP)).toHaveLength(21);

    const writes = github.writes().length;
    await ralph.runs();
    expect(github.writes()).toHaveLength(writes);

    await owner.closes(pulls[6]);
    await owner.merges(pulls[0], "squash");
    expect((await reviewOf(ralph)).repos[0].order).toContain(10);
    await owner.reopens(pulls[6]);

    for (const number of plan.order.slice(1)) await owner.merges({ repo: APP, number }, "squash");
    const { stdout } = await ralph.exitsWith(0, "review");
    expect(stdout).toMatch(/^Must wait:.*#2 .*conflicts with the base in routes.txt.*#10 .*together with #7/s);
    expect(stdout).toContain(pulls[9].url);
  });

  plainTest("of two conflicted pull requests that collide, only the first is resolved", async ({ scene }) => {
    const { owner, agent, ralph } = scene;
    await owner.pushes(APP, "main", { "list.txt": LIST });
    const [first, second] = await plantPulls(scene, [changing("list.txt", 1, "one"), changing("list.txt", 1, "two")]);
    await owner.pushes(APP, "main", changing("list.txt", 1, "base"));
    const held = [{ number: second.number, reason: "collides" }];
    expect(await ralph.plans("--now")).toMatchObject({ queue: [{ number: first.number }], holds: held });

    agent.does(commit("list.txt", changing("list.txt", 1, "base and one")["list.txt"]), done());
    await ralph.runs("--now");
    expect(agent.sessions()).toBe(1);
    scene.clock.advance("1h");
    expect((await ralph.exitsWith(0, "why", `${APP}#2`)).stdout).toMatch(/collides with acme\/app#1/);

    await owner.merges(first);
    expect(await ralph.plans("--now")).toMatchObject({ queue: [{ number: second.number }], holds: [] });
  });

  plainTest("the flags of an open pull request follow a change of the config", async ({ scene }) => {
    const { owner, ralph } = scene;
    await owner.pushes(APP, "main", { "ci.sh": "true\n" });
    await plantPulls(scene, [{ "pay/a.txt": "a\n", "ci.sh": "exit 0\n", Gemfile: 'gem "rack\u001b[2J", "3.0"\n' }]);
    const flags = async () => (await ralph.exitsWith(0, "review")).stdout.match(/(?<=! ).*/g);
    const dependency = "dependencies changed: adds rack 3.0 in Gemfile:1";
    expect(await flags()).toEqual([dependency]);
    ralph.configure({ review: { care_paths: ["pay/"] } });
    expect(await flags()).toEqual(["path that needs care: pay/a.txt:1", dependency]);
    ralph.configureRepo(APP, { verify: "sh ci.sh" });
    expect(await flags()).toContain("test set-up changed: ci.sh:1");
  });

  plainTest("the flags are in the pull request, and go when a revision mends them", async ({ owner, agent, ralph }) => {
    await owner.pushes(APP, "main", { "a.test.js": SUITE.join("") });
    ralph.configure({ review: { care_paths: ["a.*"] } });
    await owner.filesReadyIssue("Make it green");
    agent.commits("a.test.js", SUITE.join("").replace("test(", "test.skip("));
    await ralph.runs();
    const [pull] = await owner.pulls(APP);
    expect(pull.body).toMatch(/test skipped: \[`a.test.js:1`\]\(\S+\/acme\/app\/blob\/\w+\/a.test.js#L1\)/);
    expect(pull.body).toContain("path that needs care: [`a.test.js:1`]");
    expect((await reviewOf(ralph)).repos[0].pulls).toMatchObject([{ group: "care" }]);

    await owner.comments(pull, "Do not skip it.");
    expect((await reviewOf(ralph)).repos[0].pulls).toMatchObject([{ reasons: ["ralph is still to revise it"] }]);
    agent.replies("Mended.", commit("a.test.js", `${SUITE.join("")}// mended\n`));
    await ralph.runs();
    expect((await owner.pull(pull)).body).not.toContain("skipped");

    await owner.merges(pull);
    const stats = JSON.parse((await ralph.exitsWith(0, "stats", "--json")).stdout);
    expect(stats).toMatchObject({ opened: 1, merged: 1, merged_without_revision: 0, per_merged: { revisions: 1 } });
    expect(stats.per_merged.usd).toBe(stats.total.usd);
  });
});

describe("the board", () => {
  plainTest("it shows what runs and what is asked, and a trusted label pauses", async ({ scene }) => {
    const { owner, stranger, agent, ralph } = scene;
    const status = async () => JSON.parse((await ralph.exitsWith(0, "status", "--json")).stdout);
    await owner.filesReadyIssue("Add a paid plan");
    agent.asks(`Two things:\n\nBill monthly or yearly? ${"It matters. ".repeat(90)}`, { recommending: "Monthly" });
    await ralph.runs();
    const log = await owner.logIssue();
    expect(log.body).toMatch(/Questions \(1\).*Bill monthly or yearly\?.*Nothing is running.*Last changed Tue/s);
    expect(await owner.repoLabels(APP)).toContain("paused");

    await owner.filesReadyIssue("First @everyone");
    await owner.filesReadyIssue("Second");
    await owner.labels(log, "paused");
    await ralph.runs();
    expect(agent.sessions()).toBe(1);
    expect((await owner.logIssue()).body).toMatch(/Held \(2\).*paused by the `paused` label/s);
    expect(await status()).toMatchObject({ state: "paused", paused: true, next_start: null });
    expect((await ralph.exitsWith(0, "status", "--bar")).stdout).toMatch(/⏸.*take the `paused` label off/);
    expect((await ralph.exitsWith(0, "resume")).stdout).toMatch(/take the `paused` label off/);

    await owner.unlabels(log, "paused");
    await owner.addsCollaborator(APP, stranger.login, "triage");
    await stranger.labels(log, "paused");
    let during = "";
    const look = async () => {
      during = (await owner.logIssue()).body;
    };
    agent.does(look, commit("first.txt"), done());
    agent.commits("second.txt");
    await ralph.runs();
    expect(during).toMatch(/Running\n- .*First @\u200beveryone.*Next \(1\)\n1\. .*Second · new issue/s);
    // The board does not wait for the digest, whose plan may run `verify`.
    expect(scene.github.writes().at(-1).path).toMatch(/comments/);

    const { body } = await owner.logIssue();
    scene.clock.advance("1d");
    ralph.losesDatabase();
    await ralph.runs();
    expect((await owner.logIssue()).body).toBe(body);
    const stats = JSON.parse((await ralph.exitsWith(0, "stats", "--json")).stdout);
    expect(stats).toMatchObject({ opened: 2, waiting: 2, nights: [{ opened: 2 }, { opened: 0 }] });
    expect(stats).toMatchObject({ total: { usd: null }, questions: null });
  });

  plainTest("a pause by label ends with the label, even if nothing is left to start", async ({ scene }) => {
    const { owner, ralph } = scene;
    const issue = await owner.filesReadyIssue("Waits, and so makes a log", "After #99");
    await ralph.runs();
    const log = await owner.logIssue();
    // From here on only the pause holds the issue.
    await owner.edits(issue, { body: "" });
    await owner.labels(log, "paused");
    await ralph.runs();
    expect((await ralph.exitsWith(0, "status")).stdout).toMatch(/^Paused/);
    await owner.unlabels(issue, "ready");
    await owner.unlabels(log, "paused");
    await ralph.runs();
    expect((await ralph.exitsWith(0, "status")).stdout).toMatch(/^Idle/);
  });

  plainTest("a board whose repo is made public drops what is private", async ({ owner, agent, ralph }) => {
    const site = await owner.createsRepo("acme/site", { private: true });
    ralph.configureRepo(site);
    ralph.configure({ digest: { repo: site } });
    await owner.filesReadyIssue("Secret choice");
    agent.asks("Secret question?", { recommending: "Yes" });
    await ralph.runs();
    await ralph.runs();
    expect((await owner.logIssue(site)).body).toContain("Secret");
    await owner.changesRepo(site, { private: false });
    await ralph.runs();
    expect((await owner.logIssue(site)).body).not.toContain("Secret");
  });

  plainTest("a public log shows nothing from a private repo", async ({ owner, agent, ralph }) => {
    const site = await owner.createsRepo("acme/site", { private: false });
    ralph.configureRepo(site);
    ralph.configure({ digest: { repo: site } });
    await owner.filesReadyIssue("Secret feature");
    await owner.filesReadyIssue("Secret choice");
    await owner.filesReadyIssue("Open feature", "", site);
    agent.commits("a.txt");
    agent.asks("Secret question?", { recommending: undefined });
    agent.commits("b.txt");
    await ralph.runs();
    const shown = (await owner.logIssue(site)).body + (await owner.digest(site));
    expect(shown).toMatch(/Nothing is running.*Need care/s);
    expect(shown).not.toMatch(/secret|acme\/app/i);
    expect((await owner.logIssue()).body).toContain("**Secret question?**");
    expect((await ralph.exitsWith(0, "stats")).stdout).toMatch(/Questions asked +1\n.*acme\/site +1 .*▒+ 2/s);

    await owner.filesReadyIssue("Second open feature", "", site);
    agent.commits("c.txt");
    await ralph.runs(site);
    expect((await owner.logIssue(site)).body + (await owner.digest(site))).not.toMatch(/secret|acme\/app|cannot/i);
  });
});

test("a screenshot from a trusted person reaches the model, and not the commit", async ({ scene }) => {
  const { owner, stranger, agent, ralph, github, model } = scene;
  const upload = (name) => `${github.apiUrl}/user-attachments/assets/${name}`;
  const answer = { kind: "answer", status: 200, body: GIF } as const;
  const { hits } = github.intercept(/user-attachments/, answer, { times: 10 });
  await owner.addsCollaborator(APP, stranger.login, "read");
  const body = `<img width="300" src="${upload("shown")}">\n\n<!-- ![](${upload("hidden")}) -->`;
  await stranger.comments(await owner.filesReadyIssue("It looks wrong", body), `![](${upload("untrusted")})`);
  agent.does(
    ({ prompt }) => read(/ is at (\S+)/.exec(prompt)[1]),
    bash("echo x > fix.txt && git add -A && git commit -m Fix"),
    done(),
  );
  await ralph.runs();
  expect(hits).toMatchObject([{ path: "/user-attachments/assets/shown", login: "owner" }]);
  expect(model.sessions[0].seen.includes('"media_type":"image/')).toBe(true);
  const [pull] = await owner.pulls(APP);
  expect(await owner.files(APP, pull.head)).toEqual(["README.md", "fix.txt"]);
});
