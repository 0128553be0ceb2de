import { isDeepStrictEqual } from "node:util";
import { findNodeAtLocation, getNodeValue, type Node } from "jsonc-parser";
import { parseJsonTree } from "../text/parse-json.ts";

/**
 * The text of a package.json with the `scripts` of another version of it. Null if the two have the same scripts.
 * All else stays byte for byte, since `verify` may check the file's format.
 */
export function withScriptsOf(text: string, other: string): string | null {
  const [own, theirs] = [parseScripts(text), parseScripts(other)];
  if (isDeepStrictEqual(own && getNodeValue(own), theirs && getNodeValue(theirs))) return null;
  if (!own) return other;
  const scripts = theirs ? other.slice(theirs.offset, theirs.offset + theirs.length) : "{}";
  return text.slice(0, own.offset) + scripts + text.slice(own.offset + own.length);
}

function parseScripts(text: string): Node | undefined {
  const tree = parseJsonTree(text, {})?.root;
  return tree && findNodeAtLocation(tree, ["scripts"]);
}
