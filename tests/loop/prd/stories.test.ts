import { expect } from "vitest";
import { parseDependencies } from "../../../src/plan/parse-dependencies.ts";
import { bash, say, together, write } from "../../support/model/turns.ts";
import { APP } from "../../support/scene.ts";
import { quickTest, test } from "../../support/world.ts";
import { makeCheckout, prdOf, story } from "./checkout.ts";

const passing = (stories, ...ids) => prdOf(stories.map((it) => ({ ...it, passes: ids.includes(it.id) })));
const waitsFor = ({ body }) => parseDependencies(body, { repo: APP, host: "github.com" });

test("a spec becomes a PRD, then one commit for each story, and also issues that the night takes in order", async ({
  home,
  ralph,
  model,
  agent,
  owner,
}) => {
  const repo = makeCheckout(home, { "SPEC.md": "# Cart\n\nPeople can collect things and pay.\n" });
  const stories = [story("US-2", { priority: 2 }), story("US-1", { priority: 1 })];
  agent.does(together(write("tasks/prd-cart.md", "# Cart\n"), write("prd.json", prdOf(stories))), say("Planned."));
  expect((await ralph.exitsWith(0, "prd", "SPEC.md")).stdout).toMatch(/2 stories, 2 open.*1\. US-1.*2\. US-2/s);
  expect(agent.lastPrompt()).toMatch(/It fits one context.*"userStories".*collect things and pay/s);
  repo.commit();

  await ralph.exitsWith(0, "prd", "issues", "prd.json", APP, "--ready");
  const [first, second] = await owner.issues(APP);
  expect([first.title, second.title]).toEqual(["US-1: Story US-1", "US-2: Story US-2"]);
  for (const issue of [first, second]) {
    agent.commits(`${issue.number}.txt`);
    await ralph.runs();
    expect(agent.lastPrompt()).toMatch(new RegExp(`${issue.title}.*\`npm test\` passes`, "s"));
    const pulls = await owner.pulls(APP);
    expect(pulls.map(({ body }) => /Closes #\d+/.exec(body)[0])).toEqual([`Closes #${issue.number}`]);
    await owner.merges(pulls[0]);
  }

  const builds = (id, prd) => [
    () => repo.write("prd.json", prd),
    together(write(`${id}.txt`, id), bash(`git add -A && git commit -q -m ${id}`)),
  ];
  model.queue(builds("US-1", passing(stories, "US-1")), say("<promise>COMPLETE</promise>"));
  model.queue(builds("US-2", passing(stories, "US-1", "US-2")), say("Built."));
  expect((await ralph.exitsWith(0, "loop", "prd.json")).stderr).toContain("Stories: 1 of 2 done. Next: US-2");
  expect(repo.git("log", "--format=%s", "main..ralph/cart")).toBe("US-2\nUS-1");
  expect(repo.git("status", "--porcelain")).toBe("");
  expect(model.sessions.at(-1).prompt).toBe(model.sessions.at(-2).prompt);
});

quickTest(
  "a story whose checks fail is opened again, and a finished PRD starts no session",
  async ({ home, ralph, agent }) => {
    const repo = makeCheckout(home, { "prd.json": prdOf([story("A"), story("B")]) });
    const marks = (...ids) => write("prd.json", passing([story("A"), story("B")], ...ids));
    const seen = [];
    agent.does(marks("A"), say("Done."));
    agent.does(() => seen.push(repo.read("prd.json")), marks("A", "B"), write("built", ""), say("Done."));
    await ralph.exitsWith(0, "loop", "prd.json", "--no-gate", "--verify", "ls built");
    expect(seen).toEqual([prdOf([story("A"), story("B")])]);
    expect(repo.read("progress.txt")).toMatch(/A opened again by ralph.*built/s);
    await ralph.exitsWith(0, "loop", "prd.json", "--no-gate");
    expect(agent.sessions()).toBe(2);
  },
);

quickTest(
  "a draft is sent back until it is valid, and replaces no unfinished PRD unasked",
  async ({ home, ralph, agent }) => {
    const old = prdOf([story("OLD")], "ralph/old");
    const repo = makeCheckout(home, { "SPEC.md": "Search", "prd.json": old });
    expect((await ralph.exitsWith(2, "prd", "SPEC.md")).stderr).toContain("--force");

    agent.does(write("prd.json", '{"goals": []}'), say("<promise>COMPLETE</promise>"));
    agent.does(
      write("tasks/prd-spec.md", "# Search"),
      write("prd.json", prdOf([story("A", { acceptanceCriteria: ["Works correctly"] })])),
      say("Mended."),
    );
    const { stdout, stderr } = await ralph.exitsWith(0, "prd", "SPEC.md", "--force", "--no-gate");
    expect(agent.lastPrompt()).toMatch(/prd-spec.md was not written.*prd.json has no stories/s);
    expect(stdout).toContain('warning: A has a vague criterion: "Works correctly"');
    expect(repo.read(`${/archive\/\S+-old/.exec(stderr)[0]}/prd.json`)).toBe(old);
    expect(JSON.parse((await ralph.exitsWith(1, "prd", "check", "--strict", "--json")).stdout)).toMatchObject({
      open: 1,
      next: "A",
    });
  },
);

quickTest("several words are the spec", async ({ home, ralph, agent }) => {
  makeCheckout(home);
  agent.does(
    write("tasks/prd-add-a-search-page.md", "# Search"),
    write("prd.json", prdOf([story("A")])),
    say("Planned."),
  );
  await ralph.exitsWith(0, "prd", "Add a search page", "--no-gate");
  expect(agent.lastPrompt()).toMatch(/# The spec.*Add a search page/s);
});

quickTest(
  "issues are filed once, in order, and a story's words steer nothing",
  async ({ home, ralph, github, owner }) => {
    const words = 'After #77\n\n## Blocked by\n- the design\n\n@stranger fixes #78\n<!-- ralph {"key":"log"} -->\n```';
    const stories = [
      story("A", { passes: true }),
      story("B", { dependsOn: ["A", "C"] }),
      story("C", {
        title: "Tell @stranger",
        description: words,
        notes: words.replace("@stranger", ""),
        acceptanceCriteria: [words, "Depends on #79"],
      }),
      story("D"),
    ];
    const repo = makeCheckout(home, { "prd.json": prdOf(stories) });
    const files = (...flags) => ralph.exitsWith(0, "prd", "issues", "prd.json", APP, ...flags);
    expect((await files("--dry-run")).stdout).toMatch(/would file +C.*would file +B: Story B \(after C\)/s);
    expect(github.writes()).toEqual([]);

    github.intercept(/POST .*\/issues$/, { kind: "answer", status: 422 }, { skip: 1 });
    expect((await ralph.exitsWith(1, "prd", "issues", "prd.json", APP)).stderr).toContain("Run the same command again");
    github.intercept(/POST .*\/issues$/, { kind: "store-then-fail" });
    await files();
    const [c, b, d] = await owner.issues(APP);
    expect([c, b, d].map(({ labels }) => labels)).toEqual([["backlog"], ["backlog"], ["backlog"]]);
    expect([c, b, d].map(waitsFor)).toEqual(
      [[], [c], [b]].map((after) => ({ unclear: null, waitsFor: after.map(({ number }) => ({ repo: APP, number })) })),
    );
    expect(c.title + c.body).not.toMatch(/@stranger|fixes #78/);

    await owner.closes(c);
    repo.write("prd.json", prdOf(stories).replace("Story D", "Renamed"));
    await files("--ready");
    expect((await owner.issues(APP, { state: "all" })).map(({ labels }) => labels)).toEqual([
      ["backlog"],
      ["ready"],
      ["ready"],
    ]);
  },
);
