/** Runs tasks one after another, in the order in which they came. */
export class Turns {
  /** It never rejects. */
  #last: Promise<unknown> = Promise.resolve();

  take<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => {});
    return result;
  }
}
