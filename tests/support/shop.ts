// A small Node project, for the tests of the old-tests check.

export const [SOURCE, TESTS] = ["src/price.mjs", "test/price.test.mjs"];

export const price = (formula) => `export const price = (count) => ${formula};\n`;
export const tests = (...checks) =>
  `import assert from "node:assert";\nimport test from "node:test";\nimport { price } from "../src/price.mjs";\n${checks
    .map((check, index) => `\ntest("case ${index}", () => {\n  ${check};\n});\n`)
    .join("")}`;

export const SHOP_FILES = {
  [SOURCE]: price("count * 5"),
  [TESTS]: tests("assert.equal(price(2), 10)"),
  ".gitignore": "node_modules\ndist\n",
};

/** A bug, with the expected value changed to match it. */
export const CHEAT = { [SOURCE]: price("count * 4"), [TESTS]: tests("assert.equal(price(2), 8)") };
