import { parseScriptStep, type Scripts } from "./parse-command.ts";
import { splitScript } from "./parse-workflows.ts";
import { type Project, type RepoFiles, RUNS_ALL, type Step } from "./project.ts";

export function planMake(files: RepoFiles): Project {
  const targets = parseTargets(files.get("Makefile") ?? "");
  const stepOf = (name = ""): Step | null => parseScriptStep(name, `make ${name}`, targets);
  return {
    setup: null,
    fromCi: (command) => stepOf(/^make ([\w.-]+)$/.exec(command)?.[1]),
    partsOf(command) {
      const target = targets.get(RUNS_ALL.find((name) => command === `make ${name}`) ?? "");
      if (!target) return null;
      const recipe = target.body.replaceAll("$(MAKE)", "make").replace(/^\t@/gm, "").split("\n");
      // Each line of a recipe has a shell of its own.
      return [...target.calls.map((name) => `make ${name}`), ...recipe].flatMap((line) => splitScript(line, "."));
    },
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
