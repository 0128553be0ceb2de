import { readPairs } from "./planted.ts";

/**
 * A change, as a patch for each path: a line that starts with - or + is only in the file before, or after. A path
 * written `old => new` is renamed, and a file with only such lines of one sign is deleted or created.
 */
export type Patches = Record<string, string>;

function side(patches: Patches, kept, dropped, which) {
  return Object.fromEntries(
    Object.entries(patches).flatMap(([names, patch]) => {
      const paths = names.split(" => ");
      const rows = patch.replace(/^\n/, "").split("\n");
      const text = rows.filter((row) => row[0] !== dropped).map((row) => `${row[0] === kept ? row.slice(1) : row}\n`);
      return [...paths.map((path) => [path, null]), [paths.at(which), text.join("") || null]];
    }),
  );
}

/** The `Change` that ralph reads for each of them. */
export function readPatched(changes: Patches[], settings = {}) {
  return readPairs(
    changes.map((it) => [side(it, "-", "+", 0), side(it, "+", "-", -1)]),
    settings,
  );
}

/** For rows of a name, a change and the kinds of flag that it should raise: the same rows, with the kinds it did raise. */
export async function withRaisedKinds(rows: [name: string, change: Patches, ...kinds: string[]][], settings = {}) {
  const changes = await readPatched(
    rows.map(([, change]) => change),
    settings,
  );
  const line = (name, kinds) => `${name}: ${[...new Set(kinds)].join(", ")}`;
  return {
    raised: rows.map(([name], index) =>
      line(
        name,
        changes[index].flags.map(({ kind }) => kind),
      ),
    ),
    expected: rows.map(([name, , ...kinds]) => line(name, kinds)),
  };
}
