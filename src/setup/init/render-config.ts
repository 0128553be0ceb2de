import { Document, isCollection, isMap, isSeq, parseDocument, visit, YAMLSeq } from "yaml";
import { keepDigits } from "../../config/parse-config.ts";
import type { Commands } from "./plan-commands.ts";

/** What `init` adds to a config. */
export interface Additions {
  repos: ({ name: string } & Commands)[];
  /** Values by section and key. */
  settings: [section: "github" | "notify" | "review" | "sandbox", key: string, value: string | boolean][];
}

const COMMENTS: Record<string, string> = {
  repos: " `setup` prepares a fresh checkout, and `verify` must pass on the commit that ralph pushes.",
  github: " How ralph reaches GitHub. A token in a file also works after a reboot, while a keyring is locked.",
  notify: " Phone alerts. Anyone who knows the topic can read them.",
  review: " A second look costs one short session for each pull request, and one more if it finds something to fix.",
  stack: " An issue may be built on this many unmerged pull requests, so that a chain of them is done in one night.",
  sandbox:
    " With `network: listed`, the agent reaches only Claude, the hosts that `setup` uses, and `hosts`.\n With the sandbox off, it can reach all that you can.",
};
/** These are off by default, so that an upgrade changes nothing unasked. A new config gets them. */
const PROPOSED: Additions["settings"] = [
  ["sandbox", "network", "listed"],
  ["review", "second_look", true],
];
const PROPOSED_STACK = 4;
const LAYOUT = { lineWidth: 0 };

/** A new config: what was chosen, and the example's other settings as comments. */
export function renderNewConfig(additions: Additions, example: string, schemaFile: string): string {
  const document = new Document({});
  add(document, { ...additions, settings: [...additions.settings, ...PROPOSED] });
  document.set("stack", PROPOSED_STACK);
  const chosen = Object.entries(document.toJS() as Record<string, unknown>);
  const sections = example.split(/\n{2,}/);
  const blocks = chosen.map(([key, value]) => {
    const rest = renderUnchosen(
      sections.find((block) => block.startsWith(`${key}:`)) ?? "",
      Object.keys(value as object),
    );
    return `${COMMENTS[key]?.replace(/^/gm, "#")}\n${new Document({ [key]: value }).toString(LAYOUT)}${rest}`;
  });
  const others = sections
    .filter((block) => !block.startsWith("#") && !chosen.some(([key]) => block.startsWith(`${key}:`)))
    .map((block) => `${block.trimEnd().replace(/^/gm, "# ")}\n`);
  return [
    `# yaml-language-server: $schema=${schemaFile}\n# ralph's settings. After a change, run: ralph doctor\n`,
    ...blocks,
    "# The other settings, with their defaults. To change one, remove the # before it and before its section.\n",
    ...others,
  ].join("\n");
}

/** A section's other keys. Those of a list's entries are examples, and are left out. */
function renderUnchosen(section: string, chosen: string[]): string {
  const lines = [...section.matchAll(/^ {2}((\w+):.*)$/gm)].filter(([, , key = ""]) => !chosen.includes(key));
  return lines.map(([, line]) => `  # ${line}\n`).join("");
}

/** An existing config with the additions. Its comments and its other values stay. */
export function renderExtendedConfig(existing: string, additions: Additions): string {
  const document: Document = parseDocument(existing, { merge: true });
  // Otherwise 022 would be written back as 22.
  visit(document, { Scalar: (_key, node) => keepDigits(node) });
  add(document, additions);
  return document.toString(LAYOUT);
}

function add(document: Document, { repos, settings }: Additions): void {
  if (!isMap(document.contents)) document.contents = document.createNode({});
  for (const { name, setup, verify } of repos) {
    const entry = setup || verify ? { name, ...(setup && { setup }), ...(verify && { verify }) } : name;
    repoList(document).add(document.createNode(entry));
  }
  for (const [section, key, value] of settings) {
    if (!isMap(document.get(section))) document.set(section, document.createNode({}));
    document.setIn([section, key], value);
  }
}

/** `repos` may be missing, empty, or one repo without a list. */
function repoList(document: Document): YAMLSeq {
  const written = document.get("repos");
  if (isSeq(written)) return written;
  const list = new YAMLSeq();
  if (written) list.add(isCollection(written) ? written : document.createNode(written));
  document.set("repos", list);
  return list;
}
