/** How `init` talks to the owner: in a terminal, or with every proposal accepted. */
export interface Dialogue {
  say(text: string): void;
  confirm(question: string, proposal: boolean): Promise<boolean>;
  /** Returns the proposal as the owner has edited it. */
  edit(question: string, proposal: string): Promise<string>;
  /** The answer is not shown. */
  askSecret(question: string): Promise<string>;
}

export function acceptingAll(say: Dialogue["say"]): Dialogue {
  return {
    say,
    confirm: async (_question, proposal) => proposal,
    edit: async (_question, proposal) => proposal,
    askSecret: async () => "",
  };
}
