import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Git } from "../../git/run-git.ts";
import { isWithin } from "../../system/paths.ts";
import { fenced } from "../../text/escape.ts";
import { oneLine, renderSome, tail, terminalText } from "../../text/plain-text.ts";
import { promptTask } from "../core/prompt-task.ts";
import type { Signal } from "../core/signal.ts";
import type { Checkout, Story, Task, Verdict } from "../core/task.ts";
import { ensurePreviousRunArchived, lastBranchBeside } from "./archive.ts";
import { ensureOnBranch, readDefaultBranchWarning, returnToBranch } from "./branch.ts";
import { parseMarkdownPrd } from "./parse-markdown-prd.ts";
import { planWarnings } from "./plan-warnings.ts";
import type { Prd } from "./prd.ts";
import { rewriteFile } from "./prd-file.ts";
import { appendEntry, ensureLog, logBeside, oldEntriesBeside } from "./progress-log.ts";
import { findOwnPrompt, readShippedPrompt, renderTemplate } from "./prompts.ts";
import { renderStories, StoryFile } from "./story-file.ts";

interface PrdSetting {
  /** The text that means "complete". */
  signal: string;
  /** Where the person started the loop. With `--worktree` it runs elsewhere. */
  startedIn: string;
  now: () => number;
}

/** Works through a JSON PRD, with `progress.txt` beside it. The file decides when the work is done. */
export class PrdTask implements Task {
  readonly branch: string | null;
  readonly #file: StoryFile;
  readonly #setting: PrdSetting;
  #ownPrompt: Task | null;
  #cwd = "/";
  #git: Git | null = null;
  #archived: string[] = [];

  constructor(file: StoryFile, setting: PrdSetting) {
    this.branch = file.prd.branchName;
    this.#file = file;
    this.#setting = setting;
    // A prompt of the person's own that cannot be read is refused before anything changes.
    this.#ownPrompt = openOwnPrompt(file.path);
  }

  async prepare(checkout: Checkout): Promise<string[]> {
    const { path } = this.#file;
    const { git } = checkout;
    const branch = this.branch;
    this.#cwd = checkout.cwd;
    this.#git = git;
    if (branch && git) {
      await ensureOnBranch(git, branch);
      this.#file.followCheckout();
    }
    bringCompanions(path, checkout, this.#setting.startedIn);
    // Chosen for good, so that a prompt.md or a link that the agent makes does not take over.
    this.#ownPrompt = openOwnPrompt(path);
    if (branch)
      this.#archived = await ensurePreviousRunArchived(
        path,
        { branch, saved: this.#file.readSaved() },
        checkout,
        this.#setting.now(),
      );
    return [
      ...(git ? await readDefaultBranchWarning(git) : []),
      ...renderTagNotice(this.#file.prd),
      ...this.#archived
        .slice(0, 1)
        .map((file) => `The previous branch's PRD and log are now in ${this.#shown(dirname(file))}.`),
      ...this.#tidyLog(),
      ...planWarnings(this.#file.prd)
        .filter(({ kind }) => kind === "cycle" || kind === "encoding")
        .map(({ message }) => message),
      ...((await this.#ownPrompt?.prepare(checkout)) ?? []),
    ];
  }

  prompt(): string {
    const { path, prd } = this.#file;
    if (this.#ownPrompt) return this.#ownPrompt.prompt();
    return renderTemplate(readShippedPrompt("prd-loop"), {
      prd: `\`${this.#shown(path)}\``,
      progress: `\`${this.#shown(logBeside(path))}\``,
      finish: prd.howToFinish,
      leave: ["A skipped, cancelled or deferred story is not open.", ...prd.whatToLeave].join(" "),
      signal: this.#setting.signal,
    });
  }

  /** The person's own prompt cannot know where it lies, and calls the PRD "the file in this directory". */
  note(): string | null {
    const { path, prd } = this.#file;
    const places = `The PRD is ${this.#shown(path)}, and the progress log is ${this.#shown(logBeside(path))}.`;
    return this.#ownPrompt && [places, ...prd.whatToLeave].join(" ");
  }

  async judge(signal: Signal | null): Promise<Verdict> {
    const strayed = this.branch && this.#git ? await returnToBranch(this.#git, this.branch) : [];
    const verdict = this.#file.judge(signal?.kind === "complete");
    return { ...verdict, warnings: [...strayed, ...(verdict.warnings ?? []), ...this.#tidyLog()] };
  }

  async verifyFailed(output: string): Promise<void> {
    const reopened = this.#file.reopenFinished();
    if (reopened.length === 0) return;
    const heading = `## ${new Date(this.#setting.now()).toLocaleDateString("sv")} - ${renderStories(reopened)} opened again by ralph`;
    appendEntry(
      this.#file.path,
      `${heading}\nThe verify command failed:\n${fenced(tail(terminalText(output).trim(), 1500))}`,
    );
  }

  isBookkeeping(path: string): boolean {
    return this.ownFiles().includes(path);
  }

  ownFiles(): string[] {
    const { path } = this.#file;
    return [path, logBeside(path), oldEntriesBeside(path), lastBranchBeside(path), ...this.#archived];
  }

  stories(): Story[] {
    return this.#file.shown();
  }

  #tidyLog(): string[] {
    return ensureLog(this.#file.path, this.branch);
  }

  #shown(path: string): string {
    const near = relative(this.#cwd, path);
    return near.startsWith("..") ? path : near;
  }
}

function renderTagNotice({ tag }: Prd): string[] {
  if (!tag?.others.length) return [];
  return [oneLine(`Only the tag ${tag.name} is built, and not ${renderSome(tag.others, 5)}.`)];
}

function openOwnPrompt(prdFile: string): Task | null {
  const path = findOwnPrompt(prdFile);
  return path ? promptTask({ kind: "file", path }) : null;
}

/** A Markdown task file is its own prompt, as in `plain`. If it has flags or boxes, they decide when the work is done. */
export function withChecklist(plain: Task, path: string, copies: string): Task {
  if (!parseMarkdownPrd(plain.prompt(), path)) return plain;
  const file = new StoryFile(path, copies);
  return {
    ...plain,
    note: () =>
      [
        `The prompt is the task file ${path}, and the loop ends when every task in it is done.`,
        "Unless it says otherwise, do the first open task and no other.",
        `Once you have checked it, ${file.prd.howToFinish}. Remove no task.`,
        ...file.prd.whatToLeave,
      ].join(" "),
    judge: async (signal) => file.judge(signal?.kind === "complete"),
    verifyFailed: async () => void file.reopenFinished(),
    ownFiles: () => [file.path],
    stories: () => file.shown(),
  };
}

/** A new worktree has only the PRD and what is committed. This adds the person's prompt as it is now, and their log. */
function bringCompanions(prdFile: string, { cwd, tree }: Checkout, startedIn: string): void {
  const original = resolve(realpathSync(startedIn), relative(cwd, prdFile));
  if (original === prdFile || !isWithin(prdFile, tree)) return;
  const prompt = findOwnPrompt(original);
  if (prompt) ensureCopy(prompt, join(dirname(prdFile), basename(prompt)));
  // A log that is there already may be further on, if the PRD's branch has been worked on before.
  if (existsSync(logBeside(original)) && !existsSync(logBeside(prdFile)))
    ensureCopy(logBeside(original), logBeside(prdFile));
}

function ensureCopy(from: string, to: string): void {
  const bytes = readFileSync(from);
  if (!existsSync(to) || !bytes.equals(readFileSync(to))) rewriteFile(to, bytes);
}
