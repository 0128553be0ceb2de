import { expect, test } from "vitest";
import { renderPost } from "../../src/posts/post.ts";
import { INTRODUCTION, parseLogBody } from "../../src/report/log/parse-log-body.ts";
import { renderLogBody } from "../../src/report/log/render-log-body.ts";

const viewer = { login: "owner", earlier: [] };
const parse = (body, author = "owner") => parseLogBody({ author, body }, viewer);
const BODIES = {
  new: renderPost({ key: "log" }, INTRODUCTION),
  "first release's": renderPost({ key: "log", held: "a" }, `#### Queue\n\n<sub>Last changed. ${INTRODUCTION}</sub>`),
  current: renderLogBody({ above: "", below: "" }, "a", "#### Queue\n- `<!-- ralph:end --></sub>`", "Reworded."),
};

test.each(Object.entries(BODIES))("notes around a %s body are kept through any number of boards", (_, own) => {
  expect(parse(own)).toMatchObject({ above: "", below: "" });
  const notes = {
    above: "Away until **Monday**.\n\n```\n$& code\n```",
    below: "    indented\n\n- [ ] renew the token",
  };
  let body = [notes.above, own, notes.below].join("\n");
  for (const held of ["b", "c"]) {
    body = renderLogBody(parse(body), held, "x".repeat(70_000), "Footer.");
    expect(parse(body)).toMatchObject({ ...notes, key: { held } });
    expect(body.length).toBeLessThan(65_536);
  }
});

test("a note may share a line with ralph's text, and a browser may change the line ends", () => {
  const body = `Mine. ${BODIES.current} Mine too.`.replaceAll("\n", "\r\n");
  expect(parse(body)).toMatchObject({ above: "Mine.", below: " Mine too." });
});

test.each([
  ["a stranger's copy", BODIES.new, "stranger"],
  ["a copy in a code block", `It looks wrong:\n\`\`\`\n${BODIES.new}\n\`\`\``, "owner"],
  ["a quotation", BODIES.new.replace(/^/gm, "> "), "owner"],
  ["another post", renderPost({ key: "1-abc" }, INTRODUCTION), "owner"],
])("%s is no log", (_, body, author) => {
  expect(parse(body, author)).toBeNull();
});
