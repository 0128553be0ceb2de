import { styleText } from "node:util";
import { REAL_CLAUDE } from "../model/model.ts";
import { startScene } from "../scene.ts";
import { APP_FILES, playNight } from "./night.ts";

const coloured = process.stdout.isTTY && !process.env.NO_COLOR;
const style = (format, text) => (coloured ? styleText(format, text) : text);

const audience = {
  chapter: (title) => console.log(`\n${style("bold", `━━ ${title}`)}\n`),
  say: (text) => console.log(text),
  command: (line, output) => console.log(`\n${style("cyan", `$ ${line}`)}\n${output.trimEnd()}`),
  /** Something on GitHub, without the hidden keys that GitHub would not show either. */
  post(heading, markdown) {
    const shown = markdown
      .replace(/ ?<!--.*?-->/g, "")
      .replace(/\n{3,}/g, "\n\n")
      .trim();
    console.log(
      `\n${style("green", `┌ ${heading}`)}\n${shown.replace(/^/gm, style("green", "│ "))}\n${style("green", "└")}`,
    );
  },
};

console.log(
  "GitHub and the model are stand-ins on this machine: no account is used, and the agent's words are scripted.\n" +
    "ralph, git, SQLite, bubblewrap and the Claude Code program are the real ones.",
);
const scene = await startScene(REAL_CLAUDE, { files: APP_FILES });
try {
  await playNight(scene, audience);
} finally {
  await scene.close();
}
