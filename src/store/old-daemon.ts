// The first release's daemon cannot restart itself. Once the database is migrated it fails every poll, and can tell nobody.

import * as z from "zod";
import { isWaiting } from "../system/clock.ts";
import { isDaemon, listDaemons } from "../system/find-daemons.ts";
import type { Environment } from "../system/program.ts";
import { daemonState } from "./progress.ts";
import { type Store, StoredRecord } from "./records.ts";

export const OLD_DAEMON_STUCK =
  "The daemon is an older ralph, which cannot use the upgraded database and does nothing. " +
  "Restart it. Under systemd, run: systemctl --user restart ralph-daemon";

/** `pids` is null where processes cannot be looked up. Such a daemon counts as alive for a day. */
const lockedOut = new StoredRecord(
  "locked-out-daemon",
  "cache",
  z.object({ at: z.number(), pids: z.array(z.number()).nullable() }),
);
const DAY_MS = 86_400_000;

/** For the run that migrates the database. */
export function noteOldDaemon(store: Store, env: Environment, now: number): void {
  const daemon = daemonState.read(store);
  if (!daemon || daemon.restartsItself) return;
  lockedOut.write(store, { at: now, pids: process.platform === "linux" ? listDaemons(env) : null });
  daemonState.write(store, null);
}

/** A daemon of this version has taken over. */
export function forgetOldDaemon(store: Store): void {
  lockedOut.write(store, null);
}

export function isOldDaemonStuck(store: Store, now: number): boolean {
  const found = lockedOut.read(store);
  return found !== null && (found.pids?.some(isDaemon) ?? isWaiting(found.at + DAY_MS, DAY_MS, now));
}
