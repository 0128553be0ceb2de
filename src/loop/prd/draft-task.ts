import { existsSync, rmSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import slugify from "@sindresorhus/slugify";
import { describeError, UserError } from "../../system/user-error.ts";
import { warnOfBadBytes } from "../../text/encoding.ts";
import { bullets, fenced } from "../../text/escape.ts";
import type { Story, Task, TaskSource, Verdict } from "../core/task.ts";
import { archiveRun } from "./archive.ts";
import { isJsonFile } from "./parse-prd.ts";
import { planWarnings } from "./plan-warnings.ts";
import { isOpen, type Prd } from "./prd.ts";
import { readPrd, readPrdBytes, readPrdIfValid } from "./prd-file.ts";
import { readGuides, readShippedPrompt, renderTemplate } from "./prompts.ts";
import { readSpec } from "./read-spec.ts";

interface DraftRequest {
  spec: TaskSource;
  /** As the person typed it, relative to `cwd`. */
  out: string;
  cwd: string;
  /** Archive a PRD that is in the way, even if it has open stories. */
  force: boolean;
  now: () => number;
}

type Draft = { kind: "valid"; prd: Prd } | { kind: "invalid"; problems: string[] };

/** Turns a spec into two files. As a loop's task it gets the usage gate, and further iterations to mend them. */
export class DraftTask implements Task {
  /** The two files, relative to `cwd`. */
  readonly json: string;
  readonly markdown: string;
  readonly #request: DraftRequest;
  readonly #spec: string;
  #verdicts = 0;
  #problems: string[] = [];

  constructor(request: DraftRequest) {
    const { spec, out, cwd, force } = request;
    this.#request = request;
    const { text, title } = readSpec(spec);
    this.#spec = text;
    this.json = relative(cwd, resolve(cwd, out));
    if (!isJsonFile(out) || this.json.startsWith("..") || (spec.kind === "file" && resolve(cwd, out) === spec.path)) {
      throw new UserError(`The PRD cannot go to ${out}.`, {
        hint: "Give --out a new .json file in this folder or below it.",
      });
    }
    const isFinished = readPrdIfValid(this.#path(this.json))?.prd.stories.some(isOpen) === false;
    if (existsSync(this.#path(this.json)) && !isFinished && !force) {
      throw new UserError(`${this.json} exists, and is not finished.`, {
        hint: "Add --force to move it to archive/, or name another file with --out.",
      });
    }
    this.markdown = chooseMarkdownName(title, cwd);
  }

  async prepare(): Promise<string[]> {
    const file = this.#path(this.json);
    const warnings = warnOfBadBytes("The spec", this.#spec);
    if (!existsSync(file)) return warnings;
    const branch = readPrdIfValid(file)?.prd.branchName ?? null;
    const [copy = ""] = archiveRun(file, { branch, bytes: readPrdBytes(file) }, this.#request.now());
    rmSync(file);
    return [...warnings, `The previous PRD is now in ${relative(this.#request.cwd, dirname(copy))}.`];
  }

  prompt(): string {
    const values = {
      json: `\`${this.json}\``,
      markdown: `\`${this.markdown}\``,
      guides: readGuides(),
      spec: fenced(this.#spec, "markdown"),
    };
    const draft = renderTemplate(readShippedPrompt("prd-draft"), values);
    if (this.#problems.length === 0) return draft;
    return `${draft}\n${renderTemplate(readShippedPrompt("prd-repair"), { problems: bullets(this.#problems) })}`;
  }

  /** The first verdict comes before any work. Warnings earn one more iteration; errors earn as many as there are. */
  async judge(): Promise<Verdict> {
    if (++this.#verdicts === 1) return { complete: false };
    const draft = this.read();
    const warnings = draft.kind === "valid" && this.#verdicts === 2 ? planWarnings(draft.prd) : [];
    this.#problems = draft.kind === "invalid" ? draft.problems : warnings.map(({ message }) => message);
    return { complete: this.#problems.length === 0, warnings: this.#problems };
  }

  read(): Draft {
    const problems = existsSync(this.#path(this.markdown)) ? [] : [`${this.markdown} was not written.`];
    try {
      const { prd } = readPrd(this.#path(this.json), this.json);
      if (!prd.stories.every(isOpen)) problems.push(`${this.json} has stories that pass before any work is done.`);
      const broken = planWarnings(prd).filter(({ kind }) => kind === "cycle" || kind === "duplicate-id");
      problems.push(...broken.map(({ message }) => message));
      return problems.length > 0 ? { kind: "invalid", problems } : { kind: "valid", prd };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return {
        kind: "invalid",
        problems: [
          ...problems,
          existsSync(this.#path(this.json)) ? describeError(error) : `${this.json} was not written.`,
        ],
      };
    }
  }

  async verifyFailed(): Promise<void> {}

  isBookkeeping(): boolean {
    return false;
  }

  stories(): Story[] {
    return [];
  }

  #path(name: string): string {
    return join(this.#request.cwd, name);
  }
}

function chooseMarkdownName(title: string, cwd: string): string {
  const stem = `tasks/prd-${slugify(title, { decamelize: false }).replace(/^prd-/, "").slice(0, 60) || "spec"}`;
  let name = `${stem}.md`;
  for (let serial = 2; existsSync(join(cwd, name)); serial++) name = `${stem}-${serial}.md`;
  return name;
}
