import type { Node } from "jsonc-parser";
import { plain } from "./vocabulary.ts";

export interface Member {
  /** As the file spells it. */
  key: string;
  value: Node;
}

export function membersOf(node: Node): Member[] {
  if (node.type !== "object") return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) => (value ? { key: key?.value, value } : []));
}

/** The members that have one of these names, in the order of the names. Of a repeated key the last counts, as in JSON. */
export function membersNamed(node: Node, names: readonly string[]): Member[] {
  const byName = new Map(membersOf(node).map((member) => [plain(member.key), member]));
  return names.flatMap((name) => byName.get(name) ?? []);
}

/** The first of these members that holds a word or a number. */
export function textNamed(node: Node, names: readonly string[]): string | null {
  return (
    membersNamed(node, names)
      .map(({ value }) => scalarText(value))
      .find(Boolean) ?? null
  );
}

export function scalarText({ type, value }: Node): string {
  return type === "string" || type === "number" ? String(value).trim() : "";
}

/** A list's entries, or a lone value as a list of one. */
export function entriesOf(node: Node): Node[] {
  return node.type === "array" ? (node.children ?? []) : [node];
}
