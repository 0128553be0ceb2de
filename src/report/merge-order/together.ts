import type { Breakage, PullHead, Together } from "./review.ts";

interface Verifier {
  /** Runs `verify` on the base with these merged in. Returns its output if it fails. */
  verify(branches: readonly PullHead[]): Promise<string | null>;
  now: () => number;
  /** No run but the first starts later than this long after the first has ended. */
  limitMs: number;
}

/** Undefined when there is no time left to ask. */
type Ask = (branches: readonly PullHead[]) => Promise<string | null | undefined>;

/** Verifies all of `order` merged together. If that fails, it finds the culprit, drops it, and tries the rest. */
export async function verifyTogether(
  order: readonly PullHead[],
  { verify, now, limitMs }: Verifier,
): Promise<Together> {
  let output: string | null | undefined = await verify(order);
  if (output === null) return { kind: "checked", passed: [...order], breakages: [] };
  const deadline = now() + limitMs;
  const ask: Ask = async (branches) => (now() < deadline ? verify(branches) : undefined);
  const onBase = await ask([]);
  if (typeof onBase === "string") return { kind: "base-fails", output: onBase };

  const breakages: Breakage[] = [];
  let rest = [...order];
  while (typeof output === "string") {
    const breakage = await findBreakage(rest, output, ask);
    breakages.push(breakage);
    if (!breakage.culprit) break;
    rest = rest.filter((branch) => branch !== breakage.culprit);
    output = rest.length > 0 ? await ask(rest) : null;
  }
  return { kind: "checked", passed: output === null ? rest : [], breakages };
}

async function findBreakage(order: readonly PullHead[], output: string, ask: Ask): Promise<Breakage> {
  const found = await bisect(order, [], ask);
  const [culprit] = found.suspects;
  const breakage = { suspects: found.suspects.map(({ number }) => number), output: found.output ?? output };
  if (!culprit || found.suspects.length > 1) return { ...breakage, culprit: null, partner: null };
  const before = order.slice(0, order.indexOf(culprit));
  const alone = before.length > 0 ? await ask([culprit]) : output;
  if (alone !== null) return { ...breakage, culprit, partner: alone === undefined ? null : "base" };
  const { suspects } = await bisect(before, [culprit], ask);
  return { ...breakage, culprit, partner: suspects.length === 1 ? (suspects[0] ?? null) : null };
}

/** Narrows down the first of `order` that brings the failure, given a pass with none and a failure with all. */
async function bisect(
  order: readonly PullHead[],
  extra: readonly PullHead[],
  ask: Ask,
): Promise<{ suspects: PullHead[]; output: string | null }> {
  let [good, bad] = [0, order.length];
  let output: string | null = null;
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    const answer = await ask([...order.slice(0, middle), ...extra]);
    if (answer === undefined) break;
    if (answer === null) good = middle;
    else [bad, output] = [middle, answer];
  }
  return { suspects: order.slice(good, bad), output };
}
