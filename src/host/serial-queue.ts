/** Runs asynchronous tasks one at a time, in the order in which they were submitted. */
export class SerialQueue {
  /** Resolves when the last submitted task has ended. It never rejects. */
  #last: Promise<unknown> = Promise.resolve();

  run<T>(task: () => Promise<T>): Promise<T> {
    const result = this.#last.then(task);
    this.#last = result.catch(() => {});
    return result;
  }
}
