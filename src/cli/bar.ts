import { pathsFor } from "../config/paths.ts";
import { openStoreForStatus, readState } from "../status/read-state.ts";
import { renderBar, renderBrokenBar } from "../status/render-bar.ts";
import { describeError } from "../system/user-error.ts";
import { printDirectly } from "./terminal.ts";

/** `ralph status --bar`. A bar asks many times a minute, so the launcher gives it a bundle with nothing else in it. */
export async function main(): Promise<number> {
  const [paths, now] = [pathsFor(process.env), Date.now()];
  try {
    const store = openStoreForStatus(paths, now);
    const state = readState(store, paths, now);
    store?.close();
    printDirectly(JSON.stringify(renderBar(state)));
  } catch (error) {
    printDirectly(JSON.stringify(renderBrokenBar(describeError(error))));
  }
  return 0;
}
