// Holds the commands to version 1, as recorded in support/release-1/. Anything may be added or reworded, but no command,
// argument, flag or JSON key may go, and no exit code may change.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect } from "vitest";
import { type Result, runScenario } from "../support/recording/commands.ts";
import { RELEASE_1 } from "../support/recording/recording.ts";
import { askClaudeForUsage, quickTest as test } from "../support/world.ts";

/** The files of a recording, as their names without the extension and their text. */
function readRecorded(recording: string): [name: string, text: string][] {
  const folder = join(RELEASE_1, recording);
  return readdirSync(folder).map((file) => [file.replace(/\.\w+$/, ""), readFileSync(join(folder, file), "utf8")]);
}

const missingFrom = (actual: string[], expected: string[]) => expected.filter((item) => !actual.includes(item));

/** What a help text says can be typed, as phrases such as "--max takes a value". The wording is left out. */
function parseHelp(help: string): string[] {
  const usage = help.slice(0, help.indexOf("\n")).replace(" [options]", "");
  const args = [...usage.matchAll(/<.+?>|\[.+?\]/g)].flatMap(([text], index) => [
    `argument ${index + 1}`,
    ...(text.startsWith("[") ? [`argument ${index + 1} is optional`] : []),
    ...(text.includes("...") ? [`argument ${index + 1} repeats`] : []),
    ...(/^<.*\|/.test(text) ? text.match(/[\w-]+/g).map((word) => `argument ${index + 1} may be ${word}`) : []),
  ]);
  const flags = help.split(/^ {2}(?=-)/m).flatMap((entry) => {
    const [, short, long, value] = /^(?:(-\w), )?(--[\w-]+)( <)?/.exec(entry) ?? [];
    if (!long) return [];
    const choices = /choices:([^)]*)/.exec(entry)?.[1].match(/"[^"]*"/g) ?? [];
    return [
      value ? `${long} takes a value` : `${long} needs no value`,
      ...(short ? [`${short} is short for ${long}`] : []),
      ...choices.map((choice) => `${long} may be ${choice}`),
    ];
  });
  const commands = usage.includes("<command>") ? [...help.matchAll(/^ {2,4}([a-z]+) /gm)] : [];
  return [/ralph[a-z ]*/.exec(usage)?.[0].trim(), ...args, ...flags, ...commands.map(([, name]) => `command ${name}`)];
}

const countRequired = (help: string) =>
  help
    .slice(0, help.indexOf("\n"))
    .replace(/\[.*?\]/g, "")
    .split("<").length - 1;

beforeEach(askClaudeForUsage);

test("--help still shows every command, argument and flag", async ({ ralph }) => {
  for (const [name, recorded] of readRecorded("help")) {
    const { stdout } = await ralph.exitsWith(0, ...name.split("-").slice(1), "--help");
    expect.soft(missingFrom(parseHelp(stdout), parseHelp(recorded)), name).toEqual([]);
    expect.soft(countRequired(stdout), `required arguments of ${name}`).toBeLessThanOrEqual(countRequired(recorded));
  }
});

test.for(readRecorded("commands"))("exit codes and JSON keys are kept: %s", async ([scenario, text], { scene }) => {
  const results = await runScenario(scenario, scene);
  for (const [command, { code, keys = [] }] of Object.entries<Result>(JSON.parse(text))) {
    const actual = results[command]?.keys ?? [];
    // A key that was null only has to be there: its type is held by a situation in which it has a value.
    const asNull = actual.map((key) => key.replace(/\w+$/, "null"));
    expect.soft(results[command]?.code, command).toBe(code);
    expect.soft(missingFrom([...actual, ...asNull], keys), command).toEqual([]);
  }
});
