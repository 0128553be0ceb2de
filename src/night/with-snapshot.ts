import { openStore } from "../store/database.ts";
import { connect } from "./observe/connections.ts";
import { observe, type Sources } from "./observe/observe.ts";
import type { Snapshot } from "./plan/snapshot.ts";
import { type RunOptions, requireSomeRepo } from "./run-options.ts";

/** Reads GitHub for a command that only looks: it takes no lock, and the store is open while `use` runs. */
export async function withSnapshot<T>(
  options: RunOptions,
  use: (snapshot: Snapshot, sources: Sources) => Promise<T>,
): Promise<T> {
  const { config, paths, now } = options;
  const connections = await connect(options);
  const store = openStore(paths, now());
  try {
    const sources = { config, connections, store, now };
    const snapshot = await observe(sources);
    requireSomeRepo(snapshot);
    return await use(snapshot, sources);
  } finally {
    store.close();
  }
}
