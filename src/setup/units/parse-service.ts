import { parseEnv } from "node:util";

export interface Service {
  /** The program and its arguments. */
  command: string[];
  variables: Record<string, string>;
  environmentFiles: string[];
}

/** What a service would start, from its unit followed by its drop-ins. Of the specifiers, only `%h` is known. */
export function parseService(text: string, home: string): Service {
  const expand = (value: string): string => value.replace(/%[%h]/g, (found) => (found === "%h" ? home : "%"));
  const [program, ...args] = splitWords(valuesOf(text, "ExecStart").at(-1) ?? "").map(expand);
  const command = [program ?? [], args.map((arg) => arg.replaceAll("$$", "$"))].flat();
  const assignments = valuesOf(text, "Environment").flatMap(splitWords).map(expand);
  return {
    command: command[0] === "/usr/bin/env" ? command.slice(1) : command,
    variables: Object.fromEntries(assignments.map((word) => word.split(/=(.*)/s, 2))),
    environmentFiles: valuesOf(text, "EnvironmentFile").map((path) => expand(path.replace(/^-|\\(.)/g, "$1"))),
  };
}

/** systemd ignores a line that starts with `export`, which Node's parser would take. */
export function parseEnvironmentFile(text: string): Record<string, string> {
  return { ...parseEnv(text.replace(/^\s*export\s.*$/gm, "")) } as Record<string, string>;
}

/** An empty value clears those before it. */
function valuesOf(text: string, key: string): string[] {
  const lines = text.split("\n").map((line) => line.trim());
  const values = lines.filter((line) => line.startsWith(`${key}=`)).map((line) => line.slice(key.length + 1));
  return values.slice(values.lastIndexOf("") + 1);
}

function splitWords(line: string): string[] {
  const words = line.match(/(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"'])+/gs) ?? [];
  return words.map((word) =>
    word
      .replace(/"((?:[^"\\]|\\.)*)"|'([^']*)'/gs, "$1$2")
      .replace(/\\u([0-9a-f]{4})|\\(.)/gs, (_, code, plain) => plain ?? String.fromCharCode(Number.parseInt(code, 16))),
  );
}
