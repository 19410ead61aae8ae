/** Counts the steps of one comparison or one validation, so that no schema can keep the event loop for long. */
export class Budget {
  readonly #refusal: () => Error;
  #stepsLeft: number;

  constructor(steps: number, refusal: () => Error) {
    this.#stepsLeft = steps;
    this.#refusal = refusal;
  }

  /** Throws the refusal once the steps are used up. */
  spend(steps: number): void {
    this.#stepsLeft -= steps;
    if (this.#stepsLeft < 0) throw this.#refusal();
  }
}
