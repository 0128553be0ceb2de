import fc from "fast-check";
import { expect, test } from "vitest";
import { parseFacts } from "../../src/posts/facts.ts";
import { renderPullBody, renderUpdatedBody } from "../../src/posts/render-pull-body.ts";

const HEAD = "a".repeat(40);
const REPO = "https://github.com/acme/app";

const jobWith = (id, text) => ({
  id,
  spec: {
    kind: "revise",
    issue: 1,
    title: "Issue",
    trigger: "t",
    feedback: null,
    url: `${REPO}/issues/1`,
    settings: {},
  },
  branch: {
    head: HEAD,
    builtOn: HEAD,
    startTip: null,
    verification: null,
    salvaged: [],
    leftFiles: [],
    pullRemaining: [],
  },
  sessions: [
    {
      role: "revise",
      report: { outcome: "done", summary: text, unchecked: [text], care: text, look_at: [{ path: text, why: text }] },
      denials: [{ command: text, rule: null }],
      spent: { ms: 1000, usd: 1 },
    },
  ],
  carried: { spent: { ms: 0, usd: 0 }, unshown: { ms: 0, usd: 0 } },
});

test("a description cannot pass for ralph's evidence", () => {
  const job = jobWith("j", "Adds totals.\n\n✅ The old tests pass on the new code.");
  const [description] = renderPullBody(job, false).split("<!-- ralph:facts");
  expect(description).toContain("\n✓ The old tests pass");
});

test("whatever the agent wrote, an update adds up once and keeps what the owner added", () => {
  const pieces = fc.constantFrom(
    "<!-- ralph:facts {} -->",
    "<!-- /ralph:facts -->",
    "-->",
    "```",
    "`",
    "\n",
    "$&",
    "word ",
  );
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 6 }), (parts) => {
      const text = parts.join("");
      const edited = `${renderPullBody(jobWith("first", text), false).replace("\n---\n", "\nInside\n---\n")}\n\nBelow`;
      const update = (body) => renderUpdatedBody(body, jobWith("second", text), { kind: "finished" }, "A revision");
      const body = update(edited);
      expect(parseFacts(body)).toMatchObject({ spent: { ms: 2000, usd: 2 }, revisions: ["aaaaaaa: A revision"] });
      expect(body).toMatch(/<!-- \/ralph:facts -->\n\nInside\n\nBelow$/);
      expect(update(body)).toBe(body);
    }),
    { seed: 12, numRuns: 40 },
  );
});

test("a new description folds the old one away, if ralph has no record of which paragraphs are its own", () => {
  const first = renderPullBody(jobWith("first", "It polls."), false).replace(/,"description":\[.*?\]/, "");
  const second = jobWith("second", "It listens.");
  Object.assign(second.sessions[0].report, { title: "Listen" });

  expect(renderUpdatedBody(first, second, { kind: "finished" }, "A revision")).toMatch(
    /Closes #1\n\nIt listens\.\n\n<details><summary>Earlier description<\/summary>\n\nIt polls\.\n\n<\/details>/,
  );
});

test("a code block that the owner edited is kept whole below a new description", () => {
  const code = (ms) => `\`\`\`js\nconst a = 1;\n\npoll(${ms});\n\`\`\``;
  const first = renderPullBody(jobWith("first", `It polls.\n\n${code(1000)}`), false).replace("1000", "5000");
  const second = jobWith("second", "It listens.");
  Object.assign(second.sessions[0].report, { title: "Listen" });

  expect(renderUpdatedBody(first, second, { kind: "finished" }, "A revision")).toContain(
    `It listens.\n\n${code(5000)}`,
  );
});

const sentence = "This sentence says what changed and why. ";
const unfolded = (body) => body.replace(/<details>[\s\S]*?<\/details>|<!--.*?-->/g, "");

test.for([
  ["paragraphs", Array(8).fill(sentence.repeat(4)).join("\n\n")],
  ["one paragraph", sentence.repeat(60)],
  ["a template", `## Summary\n\n${sentence}\n\n## Checklist\n\n${"- [x] Done\n".repeat(60)}`],
])("of a long description in %s, only the start is unfolded, and nothing is lost", ([, summary]) => {
  const job = jobWith("first", "Short");
  job.sessions[0].report.summary = `${summary}\n\nThe end.`;
  const body = renderPullBody(job, false);
  expect(unfolded(body)).toContain(sentence.trim());
  expect(unfolded(body)).not.toMatch(/Checklist|The end/);
  expect(unfolded(body).indexOf("Not verified")).toBeLessThan(1000);
  expect(body).toContain("The end.\n\n</details>");
});

test("a report that is too long in every field still leaves the hidden facts whole", () => {
  const job = jobWith("first", "<->".repeat(30_000));
  const many = Array.from({ length: 50 }, (_, index) => `${index} ${"word ".repeat(500)}`);
  Object.assign(job.sessions[0].report, { summary: sentence.repeat(2000), remaining: many, unchecked: many });
  job.sessions[0].denials = many.map((command) => ({ command, rule: command }));
  const body = renderPullBody(job, false);
  expect(parseFacts(body).remaining.at(-1)).toBe("and 41 more");
  expect(body.length).toBeLessThanOrEqual(60_000);
});

test.for([
  ["src/a.ts", 3, `[\`src/a.ts:3\`](${REPO}/blob/aaaaaaaaaaaa/src/a.ts#L3): Why`],
  ["/state/workspaces/R/1-x-1/tree/src/a.ts", undefined, `[\`src/a.ts\`](${REPO}/blob/aaaaaaaaaaaa/src/a.ts): Why`],
  ["./a (1).ts", -1, `[\`a (1).ts\`](${REPO}/blob/aaaaaaaaaaaa/a%20%281%29.ts): Why`],
  ["../../../other/repo", 1, "`../../../other/repo:1`: Why"],
  ["", 1, "Why"],
])("the place %j is shown safely", ([path, line, shown]) => {
  const job = jobWith("first", "Short");
  job.sessions[0].report.look_at = [{ path, line, why: "Why" }];
  expect(parseFacts(renderPullBody(job, false)).places).toEqual([shown]);
});
