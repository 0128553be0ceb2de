import leven from "leven";

/** The name that was most likely meant, if one is within `mostEdits`. Case, dashes and underscores do not count. */
export function nearestName(typed: string, names: Iterable<string>, mostEdits: number): string | undefined {
  const spelling = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, "");
  const letters = (name: string): string => [...spelling(name)].sort().join("");
  // Two swapped letters are two edits, but a likelier slip than any single one.
  const distance = (name: string): number =>
    letters(name) === letters(typed) ? 0 : leven(spelling(name), spelling(typed));
  return [...names].filter((name) => distance(name) <= mostEdits).sort((a, b) => distance(a) - distance(b))[0];
}
