/** Implements the line protocol of operations.ts for the programs that run on Node. */
import { createInterface } from 'node:readline';
import { inspect } from 'node:util';
import type { Operations } from './operations.ts';

const POLL_MS = 100;

type Handlers = {
  [Op in keyof Operations]?: (
    ...request: Parameters<Operations[Op]>
  ) => ReturnType<Operations[Op]> | Promise<ReturnType<Operations[Op]>>;
};

export async function serve(handlers: Handlers): Promise<never> {
  for await (const line of createInterface({ input: process.stdin })) {
    const request = JSON.parse(line) as { op: keyof Operations };
    try {
      console.log(JSON.stringify({ result: await handlers[request.op]!(request as never) }));
    } catch (error) {
      console.log(JSON.stringify({ error: inspect(error, { depth: 4 }) }));
    }
  }
  return process.exit();
}

/** Turns a client that pushes records into one that is polled. */
export class Inbox<T> {
  readonly #items: T[] = [];
  #failure: Error | undefined;
  #wake = (): void => {};

  put(item: T): void {
    this.#items.push(item);
    this.#wake();
  }

  fail(error: Error): void {
    this.#failure = error;
  }

  async take(): Promise<T[]> {
    if (this.#failure) throw this.#failure;
    if (this.#items.length === 0) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        setTimeout(resolve, POLL_MS);
      });
    }
    return this.#items.splice(0);
  }
}
