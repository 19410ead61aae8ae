/** A part of the broker whose code loads at its first use, and which is synchronous from then on. */
export class Lazy<Value> {
  readonly #import: () => Promise<Value>;
  #loading: Promise<Value> | undefined;
  #value: Value | undefined;

  constructor(importValue: () => Promise<Value>) {
    this.#import = importValue;
    ALL.push(this);
  }

  /** The value is undefined until `load` has finished. */
  get value(): Value | undefined {
    return this.#value;
  }

  load(): Promise<Value> {
    return (this.#loading ??= this.#import().then((value) => (this.#value = value)));
  }

  /** Calls `use` at once if the code is loaded, and otherwise as soon as it is. */
  use<Result>(use: (value: Value) => Result | Promise<Result>): Result | Promise<Result> {
    return this.#value === undefined ? this.load().then(use) : use(this.#value);
  }
}

const ALL: Lazy<unknown>[] = [];

/** A simulation calls this first, because the time that an import takes would make its runs differ. */
export async function loadEverything(): Promise<void> {
  // A part that loads may add parts of its own, and this loop reaches them too.
  for (const part of ALL) await part.load();
}
