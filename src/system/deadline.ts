interface Deadline {
  signal: AbortSignal;
  /** Call it when the work is over. */
  clear(): void;
}

/**
 * A signal that aborts after `ms`, or with `outer`. It stands in for `AbortSignal.any`, with which Node 20 keeps a
 * little memory on a daemon's long-lived signal for every call.
 */
export function startDeadline(ms: number, outer?: AbortSignal): Deadline {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = setTimeout(abort, ms);
  outer?.addEventListener("abort", abort);
  if (outer?.aborted) abort();
  return {
    signal: controller.signal,
    clear() {
      clearTimeout(timer);
      outer?.removeEventListener("abort", abort);
    },
  };
}
