import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parsePrd } from "../../../src/loop/prd/parse-prd.ts";
import { planChanges } from "../../../src/loop/prd/plan-changes.ts";
import { planIssues } from "../../../src/loop/prd/plan-issues.ts";
import { planOrder } from "../../../src/loop/prd/plan-order.ts";
import { planWarnings } from "../../../src/loop/prd/plan-warnings.ts";
import { UserError } from "../../../src/system/user-error.ts";
import { applyEdits } from "../../../src/text/encoding.ts";
import { story } from "./checkout.ts";

const json = (file) =>
  parsePrd(Buffer.from(typeof file === "string" ? file : JSON.stringify(file, null, 2)), "prd.json");
const markdown = (...lines) => parsePrd(Buffer.from(lines.join("\n")), "tasks.md");
const order = (prd) => planOrder(prd.stories).queue.map(({ id, title }) => id ?? title);
const states = (prd) => prd.stories.map(({ id, title, state }) => `${id ?? title} ${state}`);
const reopenAll = (bytes, file) =>
  applyEdits(
    bytes,
    parsePrd(bytes, file).stories.flatMap(({ reopen }) => reopen),
  );

describe("JSON", () => {
  const { cases } = JSON.parse(readFileSync(new URL("shapes.json", import.meta.url), "utf8"));
  test.each(cases)("$name", ({ file, expect: wanted }) => {
    if (wanted.error)
      return expect(() => json(file)).toThrow(
        file.goals ? /no stories.*"project", "goals"/ : /done flag.*"id", "name"/,
      );
    expect(order(json(file))).toHaveLength(wanted.open);
    if (wanted.next) expect(order(json(file))[0]).toBe(wanted.next);
  });

  test.each([
    [
      "snake case",
      {
        user_stories: [
          { story_id: "A", title: "a", is_done: true },
          { story_id: "B", title: "b", is_done: false },
        ],
      },
    ],
    [
      "capitals",
      {
        Tasks: [
          { ID: "A", Name: "a", Status: "Completed" },
          { ID: "B", Name: "b", Status: "In Progress" },
        ],
      },
    ],
    ["a wrapper", { prd: { features: [story("A", { passes: 1 }), story("B", { passes: null })] } }],
    ["stories by id", { tasks: { A: { title: "a", complete: "yes" }, B: { title: "b", complete: "no" } } }],
    ["a list name of its own", { slices: [story("A", { passes: true }), story("B")] }],
    ["two lists", { userStories: [story("A", { passes: true })], fixes: [story("B")] }],
    ["passes against a stale status", [story("A", { passes: true, status: "todo" }), story("B", { status: "done" })]],
    [
      "a date beside the status",
      [
        { id: "A", completed: "2026-01-01", status: "done" },
        { id: "B", status: "todo" },
      ],
    ],
    [
      "risks, which are not work",
      { stories: [story("A", { passes: true }), story("B")], risks: [{ name: "x", status: "open" }] },
    ],
    [
      "features that only describe",
      { features: [{ name: "x" }, "y"], stories: [story("A", { passes: true }), story("B")] },
    ],
    [
      "a phase that claims to be done",
      { phases: [{ name: "1", status: "done", tasks: [story("A", { passes: true }), story("B")] }] },
    ],
    ["a phase with no flags yet", { phases: [{ tasks: [story("A", { passes: true })] }, { tasks: [{ id: "B" }] }] }],
    [
      "criteria with flags of their own",
      [story("A", { passes: true, acceptanceCriteria: [{ text: "x", passes: false }] }), story("B")],
    ],
    ["comments and a last comma", '// plan\n[{"id":"A","passes":true},{"id":"B","passes":false,},]'],
  ])("reads %s", (_name, file) => {
    expect(states(json(file))).toEqual(["A done", "B open"]);
  });

  test("phases are worked in turn, though ids and priorities start again in each", () => {
    const phase = (name) => ({
      tasks: [
        story(1, { title: `${name}1`, priority: "P1", dependsOn: [] }),
        story(2, { title: `${name}2`, priority: "P0" }),
      ],
    });
    const { queue } = planOrder(json({ phases: [phase("a"), phase("b")] }).stories);
    expect(queue.map(({ title }) => title)).toEqual(["a2", "a1", "b2", "b1"]);
  });

  test("fields that ralph does not use are kept for the story's issue", () => {
    const [{ otherFields }] = json([
      story("A", { notes: "Use Redis", steps: ["x"], labels: [], blocked: false, priority: 1 }),
    ]).stories;
    expect(JSON.parse(otherFields)).toEqual({ notes: "Use Redis", steps: ["x"] });
  });

  test("a cancelled story is not worked on, and holds nothing back", () => {
    expect(
      order(
        json([
          { id: "A", status: "cancelled" },
          { id: "B", status: "todo", blocked_by: "A" },
        ]),
      ),
    ).toEqual(["B"]);
  });

  test.each([
    ["", /is empty/],
    ["null", /no stories. Found a JSON null/],
    ['{"userStories": []}', /no stories. Found the keys "userStories"/],
    ['{"userStories": ["Sign in"]}', /no stories/],
    ['{"risks": [{"name": "x", "status": "closed"}]}', /no stories/],
    ['[\n{"id": "A", "passes": true}\n{"id": "B"}]', /prd.json:3 is not valid JSON: comma expected/],
    ['[{"id": "A", "passes": true}, {"id": "B", "pas', /not valid JSON/],
    ['[\n{"id": "A", "status": "fertig"}]', /prd.json:2: "status" is "fertig", which says neither/],
    ['[{"id": "A", "passes": true}, "Sign in"]', /"Sign in" in "stories" is not a story/],
    ['[{"id": "A", "passes": -1}]', /says neither/],
    ['{"phases": [{"tasks": [{"id": "A", "done": true}]}, {"tasks": ["Pay"]}]}', /"Pay".* has no stories that/],
    [
      '{"phases": [{"tasks": [{"id": "A", "done": true}]}, {"steps": [{"id": "B", "status": "todo"}]}]}',
      /"steps".* has no stories that/,
    ],
  ])("refuses %j", (text, message) => {
    expect(() => json(text)).toThrow(message);
  });

  test("JSON pasted with its code fence is refused, with that as the fix", () => {
    expect(() => json("```json\n[]\n```")).toThrow(
      expect.objectContaining({ hint: expect.stringContaining("backticks") }),
    );
  });

  test("work with a status is found under a longer name, and sorted into areas", () => {
    const [a, b] = [
      { id: "A", status: "done" },
      { id: "B", status: "todo" },
    ];
    for (const file of [{ stories: [a], technicalTasks: [b] }, { features: { auth: [a], cart: [b] } }])
      expect(states(json(file))).toEqual(["A done", "B open"]);
  });

  test("phases that only describe the plan, or are empty so far, are no error", () => {
    const tasks = [story("A")];
    for (const file of [{ tasks, phases: [{ tasks: ["A"] }] }, { phases: [{ tasks }, { tasks: [], after: [1] }] }])
      expect(states(json(file))).toEqual(["A open"]);
  });

  test("any JSON at all gives stories or an error for the person", () => {
    const key = fc.constantFrom("tasks", "phases", "passes", "status", "id", "title", "dependsOn", "steps", "x");
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 4 },
        fc.constantFrom(true, false, null, 1, "done", "A", ""),
        fc.array(tie("value"), { maxLength: 3 }),
        fc.dictionary(key, tie("value")),
      ),
    }));
    const property = fc.property(value, (file) => {
      const bytes = Buffer.from(JSON.stringify(file));
      try {
        parsePrd(bytes, "prd.json");
      } catch (error) {
        return error instanceof UserError;
      }
      return parsePrd(reopenAll(bytes, "prd.json"), "prd.json").stories.every(({ state }) => state === "open");
    });
    fc.assert(property, { seed: 7, numRuns: 600 });
  });

  test.each([
    [[story("A")], 'set "passes": true'],
    [[{ id: 1, Done: "No" }], 'set "Done": "Yes"'],
    [[{ id: 1, status: "TODO" }], 'set "status": "DONE"'],
    [
      [
        { id: 1, status: "todo" },
        { id: 2, status: "completed" },
      ],
      'set "status": "completed"',
    ],
  ])("the agent is told the file's own word for done: %j", (file, instruction) => {
    expect(json(file).howToFinish).toBe(instruction);
  });
});

describe("Markdown", () => {
  test("flagged headings are the stories, and their lists the criteria", () => {
    const prd = markdown(
      "# Shop",
      "Change `[passes: false]` when done.",
      "## US-1: Cart [passes: true]",
      "Why.",
      "- [ ] `npm test` passes",
      "## Pay [Passes:False]",
      "## Done means",
      "- [ ] lint",
    );
    expect(states(prd)).toEqual(["US-1 done", "Pay open"]);
    expect(prd.stories[0]).toMatchObject({ title: "Cart", description: "Why.", criteria: ["`npm test` passes"] });
  });

  test("flags may stand on list items, also below a flagged heading", () => {
    expect(
      states(markdown("## Cart [passes: true]", "- [x] Add [passes: true]", "- [ ] Remove [passes: false]")),
    ).toEqual(["Cart done", "Add done", "Remove open"]);
  });

  test("a box is done only with all the boxes below it", () => {
    const prd = markdown(
      "- [X] One",
      "- [x] Two",
      "  - [ ] part",
      "- Later",
      "  1. [] Three",
      "* [~] Four",
      "- [x](https://example.com)",
      "- \\[ \\] Escaped",
      "### [ ] Five",
    );
    expect(states(prd)).toEqual(["One done", "Two open", "Three open", "Four open", "Escaped open", "Five open"]);
  });

  test("a heading with an id gathers its boxes", () => {
    const prd = markdown(
      "## Stories",
      "### US-001: Cart",
      "- [x] a",
      "### US-002: Pay",
      "- [x] b",
      "- [ ] c",
      "## Later",
      "- [ ] Docs",
    );
    expect(states(prd)).toEqual(["US-001 done", "US-002 open", "Docs open"]);
  });

  test("code, quotes and comments hold no stories", () => {
    expect(() =>
      markdown("```", "- [x] a", "## b [passes: true]", "```", "> - [x] c", "", "<!--", "- [x] d", "-->"),
    ).toThrow(/no stories/);
  });

  test("a flag may have a line of its own", () => {
    expect(states(markdown("# Shop", "## Cart [passes: true]", "## Pay", "**Status:** [passes: false]"))).toEqual([
      "Cart done",
      "Pay open",
    ]);
  });

  test("no open box is overlooked", () => {
    expect(states(markdown("- [x] One", "-\u00a0[\u00a0]\u00a0Two"))).toEqual(["One done", "Two open"]);
    for (const line of ["-[ ] Two", "\n• [ ] Two", "\u001b[32m- [ ] Two\u001b[0m"])
      expect(() => markdown("- [x] One", line)).toThrow(/tasks.md:\d has a checkbox that is not/);
  });

  test("a remark may follow an item's flag, but a sentence about flags is no story", () => {
    const lines = ["- Cart [passes: true]", "- Pay [passes: false] (needs a key)", "- Set [passes: true] when done"];
    expect(states(markdown(...lines))).toEqual(["Cart done", "Pay (needs a key) open"]);
  });

  test.each([
    ["## Cart [passes: true]\n## Pay (passes: false)", /:2 has "passes: false\)", which is not a flag/],
    ["## Cart [passes: true]\n## Pay [pass: false]", /:2 .* not a flag/],
    ["## Cart [passes: true]\n## Pay\n**passes:** false", /:3 .* not a flag/],
    ["## US-1: Cart [passes: true]\n## US-2: Pay", /:2: nothing says whether US-2 is done/],
    ["## US-1: Cart\n- [x] a\n## US-2: Pay\nBy card.", /:3: nothing says whether US-2 is done/],
    ["- [x] Cart\n\n| Task | Done |\n|-|-|\n| Pay | [ ] |", /:5 has a checkbox/],
    ["- [x] Cart\n\n<details>\n- [ ] Pay\n</details>", /:3 has a checkbox/],
  ])("what looks open is never all done: %j", (text, message) => {
    expect(() => markdown(text)).toThrow(message);
  });

  test("headings of another series, and comments, are not taken for open work", () => {
    const lines = ["## US-1: Cart", "- [x] a", "### US-1.1: Notes", "## FR-1: Speed", "<!--", "- [ ] b", "-->"];
    expect(states(markdown(...lines))).toEqual(["US-1 done"]);
  });

  test("a flag that says neither is an error", () => {
    expect(() => markdown("", "## Cart [passes: ture]")).toThrow(/tasks.md:2: \[passes: ture\]/);
  });
});

describe("opening a story again changes one word", () => {
  const encodings = {
    "UTF-8": (text) => Buffer.from(text),
    "a BOM and CRLF": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
    "UTF-16LE": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    "UTF-16BE": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
    "Windows-1252": (text) => Buffer.from(text, "latin1"),
  };
  const files = [
    [
      "prd.json",
      (a, b) =>
        `{\n\t"Tasks" : [ // é\n{"id":1.0,"Passes" : ${a}},\n{"id":2,"status":"${b}"},{"id":3,"status":"To Do"}]}`,
      ["true", "Done"],
      ["false", "To Do"],
    ],
    [
      "tasks.md",
      (a, b) => `# Café\n\n## é [passes: ${a}]\n\n* [${b}] è [passes:${a}]\n`,
      ["True", "x"],
      ["False", " "],
    ],
    ["tasks.md", (a) => `é\n\n- [${a}] è\n  - [${a}] b\n`, ["x"], [" "]],
  ];
  test.each(Object.entries(encodings))("in %s", (_name, encode) => {
    for (const [file, text, done, open] of files)
      expect(reopenAll(encode(text(...done)), file)).toEqual(encode(text(...open)));
  });
});

describe("what an iteration changed", () => {
  const changes = (before, after) => {
    const { lost, finished } = planChanges(before.stories, after.stories);
    return { lost: lost.map(({ title }) => title), finished: finished.map(({ title }) => title) };
  };

  test("stories may be reordered, renamed, added, and removed once done", () => {
    const before = json([story("A", { passes: true }), story("B"), story("C")]);
    expect(changes(before, json([story("D"), story("C", { title: "New", passes: true }), story("B")]))).toEqual({
      lost: [],
      finished: ["New"],
    });
  });

  test("an open story that is gone or cancelled is lost, even if another shares its id", () => {
    const before = json([story("A"), story("A", { title: "Twin" }), story("B")]);
    expect(changes(before, json([story("A"), story("B", { passes: "skipped" })])).lost).toEqual(["Twin", "Story B"]);
  });

  test("a ticked line may gain a remark", () => {
    expect(
      changes(markdown("- [ ] Cart", "- [ ] Cart page"), markdown("- [x] Cart (in cart.ts)", "- [ ] Cart page")),
    ).toEqual({ lost: [], finished: ["Cart (in cart.ts)"] });
  });
});

test("check warns of what would waste iterations", () => {
  const prd = json([
    story("A", {
      dependsOn: ["B"],
      acceptanceCriteria: ["Works correctly", "`npm test` works as expected", "GET /cart returns 200"],
    }),
    story("B", { dependsOn: ["a", "Z"] }),
    story("C", { acceptanceCriteria: [] }),
    story("C", { passes: true, acceptanceCriteria: ["Looks good"] }),
  ]);
  expect(planWarnings(prd).map(({ kind, story }) => `${story} ${kind}`)).toEqual([
    "C duplicate-id",
    "A cycle",
    "A vague-criterion",
    "B unknown-dependency",
    "C no-criteria",
  ]);
  expect(planWarnings(prd)[1].message).toContain("A → B → A");
});

describe("planning issues", () => {
  const plan = (file, { parallel = false, filed = new Map() } = {}) =>
    planIssues(json(file), filed, { parallel, release: null });
  const waits = (steps) => steps.map(({ story, after }) => `${story.id}<${after.map(({ id }) => id)}`);
  const three = [story("A"), story("B"), story("C", { dependsOn: ["A"] })];

  test("each waits for the one before it, unless they may run in parallel or that one is closed", () => {
    expect(waits(plan(three))).toEqual(["A<", "B<A", "C<A,B"]);
    expect(waits(plan(three, { parallel: true }))).toEqual(["A<", "B<", "C<A"]);
    const filed = new Map([[plan(three)[1].key, { number: 2, isOpen: false, labels: [] }]]);
    expect(waits(plan(three, { filed }))[2]).toBe("C<A");
  });

  test("the same id in another PRD, or twice in one, is another story", () => {
    const files = [
      { branchName: "a", stories: [story("A"), story("A")] },
      { branchName: "b", stories: [story("A")] },
      [story("A")],
      [story("A", { title: "Other" })],
    ];
    expect(new Set(files.flatMap((file) => plan(file).map(({ key }) => key))).size).toBe(5);
  });

  test("a cycle files nothing", () => {
    expect(() => plan([story("A", { dependsOn: ["A"] })])).toThrow(/cycle: A → A/);
  });
});

test.each([
  ["a dash after an id", "### US-1 \x96 Cart\n- [ ] a\n- [ ] b\n", ["US-1 open"]],
  ["a no-break space in a box", "- [\xa0] Cart\n- [x] Pay\n", ["Cart open", "Pay done"]],
  ["no-break spaces around a box", "-\xa0[ ]\xa0Cart\n- [x] Pay\n", ["Cart open", "Pay done"]],
  ["no-break spaces in a heading", "##\xa0Cart [passes:\xa0false]\n", ["Cart open"]],
])("Markdown in Windows-1252 with %s keeps its stories, with a warning", (_, text, expected) => {
  const prd = parsePrd(Buffer.from(text, "latin1"), "tasks.md");
  expect(states(prd)).toEqual(expected);
  expect(planWarnings(prd).map(({ kind }) => kind)).toContain("encoding");
});
