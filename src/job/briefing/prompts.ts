import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { AgentConfig } from "../../config/config.ts";
import { readTextFile } from "../../system/files.ts";
import { packageFile } from "../../system/package-files.ts";
import { UserError } from "../../system/user-error.ts";
import { warnOfBadBytes } from "../../text/encoding.ts";

const NAMES = ["implement", "plan", "revise", "repair", "second-look", "fix", "unattended"] as const;
export type PromptName = (typeof NAMES)[number];
const LARGEST_PROMPT = 100_000;

/** One text for each role, the rules that all of them share, and the owner's own instructions. */
export type Prompts = Record<PromptName, string> & { instructions: string | null };

export function loadPrompts({ prompts, instructions }: Pick<AgentConfig, "prompts" | "instructions">): Prompts {
  const own = prompts ? listOverrides(prompts) : [];
  const read = (name: string): string => {
    const override = own.find((file) => file.toLowerCase() === `${name}.md`);
    const file = override ? join(prompts ?? "", override) : packageFile(`prompts/${name}.md`);
    const text = readTextFile(file, "prompt", LARGEST_PROMPT).trim();
    if (text) return text;
    throw new UserError(`The prompt ${file} is empty.`, {
      hint: "Write the prompt there, or remove the file to get ralph's own.",
    });
  };
  return {
    ...(Object.fromEntries(NAMES.map((name) => [name, read(name)])) as Record<PromptName, string>),
    instructions: instructions && readTextFile(instructions, "instructions file", LARGEST_PROMPT).trim(),
  };
}

/** Reads the owner's own files for the agent. Throws if a prompt is unusable, and warns of characters that were lost. */
export function checkAgentFiles(config: AgentConfig): string[] {
  loadPrompts(config);
  const overrides = config.prompts
    ? listOverrides(config.prompts).filter((file) => NAMES.some((name) => file.toLowerCase() === `${name}.md`))
    : [];
  const files = [...overrides.map((file) => join(config.prompts ?? "", file)), config.instructions, config.permissions];
  return files.flatMap((file) => (file ? warnOfBadBytes(file, readTextFile(file, "file", LARGEST_PROMPT)) : []));
}

function listOverrides(folder: string): string[] {
  const files = existsSync(`${folder}/.`) ? readdirSync(folder) : [];
  if (NAMES.some((name) => files.some((file) => file.toLowerCase() === `${name}.md`))) return files;
  throw new UserError(`agent.prompts is ${folder}, which is not a folder with a prompt in it.`, {
    hint: `Copy one of ${NAMES.map((name) => `${name}.md`).join(", ")} there from ${packageFile("prompts")}.`,
  });
}
