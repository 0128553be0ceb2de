import { gfm } from "micromark-extension-gfm";
import type { Construct, Extension } from "./parse-limits.ts";

const AUTOLINK_STARTS: Record<string, RegExp> = {
  protocolAutolink: /https?:/iy,
  wwwAutolink: /www\./iy,
  emailAutolink: /[\w.+-]{1,256}@/y,
};

/**
 * GitHub's syntax, less two searches back through the paragraph that are too slow for a pasted log: one at each word
 * for an autolink, and one at each `]` for a footnote. They are made only where they can find something.
 */
export function gfmFor(text: string): Extension {
  const syntax = gfm();
  const source = text.replace(/^\ufeff/, "");
  const quick = (construct: Construct): Construct => {
    const address = AUTOLINK_STARTS[construct.name ?? ""];
    if (!address) return construct;
    const startsAt = ({ offset }: { offset: number }): boolean => {
      address.lastIndex = offset;
      return address.test(source);
    };
    return {
      previous(code) {
        return construct.previous?.call(this, code) === true && startsAt(this.now());
      },
      tokenize(effects, ok, nok) {
        return startsAt(this.now()) ? construct.tokenize.call(this, effects, ok, nok) : nok;
      },
    };
  };
  const entries = Object.entries(syntax.text ?? {}).map(([code, list = []]) => [code, [list].flat().map(quick)]);
  const disabled = text.includes("![^") ? [] : ["gfmPotentialFootnoteCall"];
  return { ...syntax, text: Object.fromEntries(entries), disable: { null: disabled } };
}
