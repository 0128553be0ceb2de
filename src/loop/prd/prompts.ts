import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTextFile } from "../../system/files.ts";
import { packageFile } from "../../system/package-files.ts";

const LARGEST = 100_000;

export function readShippedPrompt(name: "prd-loop" | "prd-draft" | "prd-repair"): string {
  return readTextFile(packageFile(`prompts/${name}.md`), "prompt", LARGEST);
}

/** An installed plugin is a copy of its folder alone, so the text that it shares with `ralph prd` lives there. */
export function readGuides(): string {
  return ["prd", "prd-json"]
    .map((skill) => readTextFile(packageFile(`plugin/skills/${skill}/SKILL.md`), "skill", LARGEST))
    .map((text) => text.replace(/^---\n.*?\n---\n/s, "").trim())
    .join("\n\n");
}

/** The person's own prompt beside the PRD. */
export function findOwnPrompt(prdFile: string): string | null {
  const name = readdirSync(dirname(prdFile))
    .filter((it) => it.toLowerCase() === "prompt.md")
    .sort()
    .at(-1);
  return name ? join(dirname(prdFile), name) : null;
}

/** Fills each `{{name}}` in one pass, so that a value which holds braces stays as it is. */
export function renderTemplate(template: string, values: Readonly<Record<string, string>>): string {
  return template.replace(/\{\{(\w+)\}\}/g, (whole, name: string) => values[name] ?? whole);
}
