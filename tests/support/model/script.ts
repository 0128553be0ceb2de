import { type Failure, type RecordedSession, type Reply, say, type Turn } from "./turns.ts";

/** Plays one session's turns in order. */
export class Script {
  readonly #turns: Turn[];
  #failures = 0;

  constructor(turns: Turn[]) {
    this.#turns = [...turns];
  }

  /** Once the turns run out the model just stops talking, as when it is reminded of a report that it never gives. */
  async next(session: RecordedSession): Promise<Reply | Failure> {
    const turn = this.#turns.shift() ?? say("That is all.");
    if (typeof turn === "function") {
      const played = await turn(session);
      if (isTurn(played)) this.#turns.unshift(played);
      return this.next(session);
    }
    if (turn.kind === "failure" && ++this.#failures < (turn.times ?? Number.POSITIVE_INFINITY))
      this.#turns.unshift(turn);
    else this.#failures = 0;
    return turn;
  }
}

function isTurn(value): value is Reply | Failure {
  return value?.kind === "reply" || value?.kind === "failure";
}
