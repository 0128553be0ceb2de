import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { listOwnKeys, makeJsonSchema } from "./json-schema.ts";
import { read } from "./read.ts";

const CONFIG = join(import.meta.dirname, "../../config");
const example = readFileSync(join(CONFIG, "config.example.yaml"), "utf8");

test("the JSON Schema is current; `npm run schema` writes it", async () => {
  await expect(`${JSON.stringify(makeJsonSchema(), null, 2)}\n`).toMatchFileSnapshot(
    join(CONFIG, "config.schema.json"),
  );
});

test("the JSON Schema takes the example and the short forms, and refuses an unknown key", () => {
  const isValid = new Ajv({ strict: false }).compile(makeJsonSchema());
  const good = [example, "repos: acme/app\ntrust: friend\nagent:\nusage: { week_percent: 70% }"];
  const bad = ["usage: { week: 70 }", "repos: [{ setup: make }]", "agent: { env: { A: [1] } }"];

  expect([...good, ...bad].map((text) => isValid(parse(text)))).toEqual([true, true, false, false, false]);
});

test("the example holds every setting, at its default", () => {
  const written = parse(example);
  const lookUp = (key: string) =>
    key.split(".").reduce((at, name) => (name === "repos[]" ? at.repos[1] : at[name]), written);

  expect(listOwnKeys().filter((key) => lookUp(key) === undefined)).toEqual([]);
  expect({ ...read(example), repos: [] }).toEqual(read(""));
});
