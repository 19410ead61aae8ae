interface Resource {
  dispose(): Promise<void>;
}

/** Owns processes and their files, so that they can be ended from outside the code that is waiting on them. */
export class Scope implements Resource {
  readonly #owned: Promise<Resource | undefined>[] = [];
  #disposal: Promise<void> | undefined;

  /**
   * The scope owns a resource from the moment that its creation starts, because an interrupt may come before it ends.
   */
  async own<T extends Resource>(make: () => T | Promise<T>): Promise<T> {
    if (this.#disposal) throw new Error('The run is ending');
    const making = Promise.resolve(make());
    this.#owned.push(making.catch(() => undefined));
    return making;
  }

  /** Runs `work` with a scope of its own, which is disposed of when `work` ends. */
  async nested<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const scope = await this.own(() => new Scope());
    try {
      return await work(scope);
    } finally {
      await scope.dispose();
    }
  }

  dispose(): Promise<void> {
    return (this.#disposal ??= this.#disposeAll());
  }

  async #disposeAll(): Promise<void> {
    for (const resource of this.#owned.toReversed()) await (await resource)?.dispose();
  }
}
