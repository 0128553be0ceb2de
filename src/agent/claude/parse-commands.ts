const HEREDOC = /<<-?\s*(['"]?)(\w+)\1([^\n]*)\n(?:[\s\S]*?\n)??\s*\2(?=\s|\)|$)/g;
const TOKEN =
  /\d*(?:[<>]+&?|&>+)|(?:'[^']*'|"(?:\\[\s\S]|[^"\\])*"|\\[\s\S]|\$\{[^}]*\}|\$(?!\()|[^\s'"\\;&|()<>`$])+|[;&|()\n`]/g;
const KEYWORDS = new Set(["if", "then", "else", "elif", "fi", "while", "until", "do", "done", "!", "{", "}", "esac"]);
const WRITER = /^(cp|mv|rm|ln|tee|touch|install|sed -i\S*) /;
const WRAPPERS = new Set(["time", "nice", "nohup", "timeout"]);

/** The simple commands in a shell line, as their words. Good enough to give advice on; it decides nothing. */
export function parseCommands(line: string): string[][] {
  const commands: string[][] = [[]];
  let redirected = false;
  for (const token of parseTokens(line)) {
    if (/^(\d*[<>]|&>)/.test(token)) redirected = true;
    else if (/^[;&|()\n`]$/.test(token)) commands.push([]);
    else if (redirected) redirected = false;
    else commands.at(-1)?.push(token);
  }
  return commands.map(withoutPreamble).filter(([name]) => name && !/^(#|for$|case$)/.test(name));
}

/** The files that a shell line plainly writes: the targets of `>`, and the last word of a command such as `cp`. */
export function parseWrittenFiles(line: string): string[] {
  const redirected = parseTokens(line).filter((_, index, all) => /^[\d&]*>+$/.test(all[index - 1] ?? ""));
  const named = parseCommands(line).flatMap((words) => (WRITER.test(words.join(" ")) ? words.slice(-1) : []));
  return [...redirected, ...named].map((word) => word.replace(/['"]/g, ""));
}

export function runsInBackground(line: string): boolean {
  return parseTokens(line).some(
    (token, index, all) => token === "&" && all[index - 1] !== "&" && all[index + 1] !== "&",
  );
}

function parseTokens(line: string): string[] {
  return line.replace(HEREDOC, "$3").replace(/\\\n/g, " ").match(TOKEN) ?? [];
}

export function isAssignment(word: string): boolean {
  return /^[A-Za-z_]\w*=/.test(word);
}

function withoutPreamble(words: string[]): string[] {
  const start = words.findIndex((word) => !KEYWORDS.has(word) && !WRAPPERS.has(word) && !/^(-|\d+[smh]?$)/.test(word));
  return start < 0 ? [] : words.slice(start);
}
