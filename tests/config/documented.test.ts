import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { COMMANDS } from "../../src/cli/commands.ts";
import { listOwnKeys } from "./json-schema.ts";

const DOCS = join(import.meta.dirname, "../../docs");
const page = (name: string) => readFileSync(join(DOCS, name), "utf8");
const pages = readdirSync(DOCS)
  .filter((name) => name.endsWith(".md"))
  .map(page);

/** In this process, since starting ralph once for each command would take seconds. */
async function helpOf(name: string, ...words: string[]): Promise<string> {
  const { main } = await COMMANDS.get(name).load();
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  await main([...words, "--help"]).catch(() => {});
  const help = write.mock.calls.map(([text]) => text).join("");
  write.mockRestore();
  expect(help).toContain(`ralph ${name}`);
  return help;
}

/** A command's flags, and those of its subcommands, which its help lists. */
async function flagsOf(name: string): Promise<string[]> {
  const helps = [await helpOf(name)];
  for (const [, subcommand] of helps[0].matchAll(new RegExp(`^ +ralph ${name} ([a-z]+) `, "gm")))
    helps.push(await helpOf(name, subcommand));
  return helps.join("").match(/(?<=^ {2}(?:-\w, )?)--[a-z][\w-]*/gm) ?? [];
}

test("the configuration page has a row for every setting, and for no other", () => {
  const rows = page("configuration.md").match(/(?<=^\| `)[a-z][\w.[\]]*(?=`)/gm);
  expect(rows.sort()).toEqual(listOwnKeys().sort());
});

test("the commands page lists every command", () => {
  const listed = page("commands.md").match(/(?<=^\| `ralph )[a-z]+/gm);
  expect([...COMMANDS.keys()].filter((name) => !listed.includes(name))).toEqual([]);
});

test("every flag is on a page that describes its command", async () => {
  const flags = [];
  for (const name of COMMANDS.keys()) flags.push(...(await flagsOf(name)).map((flag) => [name, flag]));
  const isDocumented = ([name, flag]) =>
    pages.some((text) => text.includes(`ralph ${name}`) && new RegExp(`${flag}(?![\\w-])`).test(text));

  expect(flags).toContainEqual(["prd", "--strict"]);
  expect(flags.filter((entry) => !isDocumented(entry)).map((entry) => entry.join(" "))).toEqual([]);
});
