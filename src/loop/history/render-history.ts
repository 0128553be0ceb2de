import { basename } from "node:path";
import { count, dollars, oneLine, terminalText, truncate } from "../../text/plain-text.ts";
import { renderDuration } from "../output/render-figures.ts";
import type { PastLoop } from "./read-history.ts";

export function renderHistoryList(loops: PastLoop[]): string {
  if (loops.length === 0) return 'No loop has run yet. To start one: ralph loop "your prompt"';
  const rows = [
    ["ID", "RESULT", "ITER", "TIME", "PROJECT", "PROMPT"],
    ...loops.map(({ id, result, iterations, totalDuration, projectRoot, prompt, promptFile }) =>
      [
        ...[id, result, String(iterations.length), renderDuration(totalDuration), basename(projectRoot)],
        promptFile ? basename(promptFile) : prompt.slice(0, 500),
      ].map((cell) => truncate(oneLine(cell), 40)),
    ),
  ];
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = rows[0]?.map((_, column) => width(column)) ?? [];
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  "));
  return lines.map((line) => line.trimEnd()).join("\n");
}

export function renderHistory(loop: PastLoop): string {
  const { id, timestamp, projectRoot, prompt, promptFile, iterations, result, detail, totalDuration, costUsd } = loop;
  const totals = [count(iterations.length, "iteration"), renderDuration(totalDuration)];
  const started = new Date(timestamp).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const sections = [
    [
      `Loop ${id}: ${result}`,
      ...(detail && result !== "completed" ? [detail] : []),
      `Started ${started} in ${projectRoot}`,
      [...totals, ...(costUsd === undefined ? [] : [dollars(costUsd)])].join(", "),
    ].join("\n"),
    `Prompt${promptFile ? ` (${promptFile})` : ""}\n${indent(prompt)}`,
    ...iterations.map(renderIteration),
  ];
  return terminalText(sections.join("\n\n"));
}

function renderIteration(iteration: PastLoop["iterations"][number]): string {
  const { number, duration, output, promiseTag, error, commit, commitError, verified } = iteration;
  const facts = [
    renderDuration(duration),
    promiseTag,
    commit && `commit ${commit.slice(0, 7)}`,
    typeof verified === "boolean" && `verify ${verified ? "passed" : "failed"}`,
    commitError && `not committed: ${commitError}`,
    error && `failed: ${error}`,
  ];
  return `Iteration ${number}: ${facts.filter(Boolean).join(", ")}\n${indent(output)}`.trimEnd();
}

function indent(text: string): string {
  return terminalText(text)
    .trim()
    .replace(/^(?=.)/gm, "    ");
}
