import { planWarnings, renderCheck, renderCheckJson } from "../loop/prd/plan-warnings.ts";
import { readPrd } from "../loop/prd/prd-file.ts";
import { commandLine } from "./arguments.ts";
import { splitCommand } from "./run-command.ts";
import { print, printJson } from "./terminal.ts";

export async function main(argv: string[]): Promise<number> {
  const { name, rest } = splitCommand(argv);
  if (name === "check") return check(rest);
  if (name === "issues") return (await import("./prd-issues.ts")).main(rest);
  return (await import("./prd-draft.ts")).main(argv);
}

function check(argv: string[]): number {
  const command = commandLine("prd check")
    .description("Validate a PRD, and list its open stories in the order of work")
    .argument("[file]", "a JSON PRD or a Markdown task file", "prd.json")
    .option("--strict", "exit with 1 if there is a warning")
    .option("--json", "print the stories and warnings as JSON")
    .parse(argv, { from: "user" });
  const flags = command.opts<{ strict?: boolean; json?: boolean }>();
  const [file] = command.processedArgs as [string];
  const { prd } = readPrd(file);
  const warnings = planWarnings(prd);
  if (flags.json) printJson(renderCheckJson(prd, warnings));
  else print(renderCheck(file, prd, warnings));
  return flags.strict && warnings.length > 0 ? 1 : 0;
}
