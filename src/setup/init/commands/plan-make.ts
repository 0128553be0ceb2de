import { parseScriptStep, type Scripts } from "./parse-command.ts";
import type { Project, RepoFiles, Step } from "./project.ts";

export function planMake(files: RepoFiles): Project {
  const targets = parseTargets(files.get("Makefile") ?? "");
  const stepOf = (name = ""): Step | null => parseScriptStep(name, `make ${name}`, targets);
  return {
    setup: null,
    fromCi: (command) => stepOf(/^make ([\w.-]+)$/.exec(command)?.[1]),
    fromFiles: ["lint", "test"].flatMap((name) => stepOf(name) ?? []),
  };
}

function parseTargets(makefile: string): Scripts {
  const rules = makefile.replaceAll("\r", "").matchAll(/^([\w.-]+) *:(?!:?=)(.*)((?:\n(?:[\t#].*|$))*)/gm);
  return new Map(
    [...rules].map(([, name = "", needs = "", recipe = ""]) => {
      const body = recipe.replace(/^\s*(#|@?echo ).*/gm, "");
      const made = body.match(/(?<=(\$\(MAKE\)|\bmake) ).*/g) ?? [];
      return [name, { body, calls: [needs.replace(/#.*/, ""), ...made].join(" ").match(/[\w.-]+/g) ?? [] }];
    }),
  );
}
