import { expect, test } from "vitest";
import { withLessons } from "../../src/job/lessons/render-rules-file.ts";

const H = "## Lessons from reviews";
const add = (bytes: Buffer) => withLessons(bytes, [{ text: "Née." }]);

// biome-ignore format: a table
test.for([
  ["no file", "", `${H}\n\n- Née.\n`],
  ["no section", "# App\n", `# App\n\n${H}\n\n- Née.\n`],
  ["no line end", "# App", `# App\n\n${H}\n\n- Née.\n`],
  ["an empty section", `${H}\n`, `${H}\n\n- Née.\n`],
  ["a section before another", `${H}\n\n- Old\n\n## More\n`, `${H}\n\n- Old\n- Née.\n\n## More\n`],
  ["a retyped heading", "### Lessons From Reviews \n\n- Old\n", "### Lessons From Reviews \n\n- Old\n- Née.\n"],
  ["a comment in code", `${H}\n\n~~~\n# all\n~~~\n`, `${H}\n\n~~~\n# all\n~~~\n\n- Née.\n`],
  ["a BOM and CRLF", `\ufeff${H}\r\n\r\n- Old\r\n`, `\ufeff${H}\r\n\r\n- Old\r\n- Née.\r\n`],
])("a lesson is added to %s", ([, before, after]) => {
  expect(add(Buffer.from(before)).toString()).toBe(after);
});

test("a UTF-16 file stays UTF-16", () => {
  expect(add(Buffer.from(`\ufeff${H}\n`, "utf16le")).toString("utf16le")).toBe(`\ufeff${H}\n\n- Née.\n`);
});
