import { UserError } from '../../host/errors.ts';
import { SerialQueue } from '../../host/serial-queue.ts';
import type { ApiClient, Call } from './api-client.ts';

/**
 * Runs a remote kit's calls one at a time, so that they take effect in the order in which they were made, as they do in
 * the broker's process. A wait takes its place in the order, but later calls do not wait for its end.
 */
export class Calls {
  readonly client: ApiClient;
  readonly #queue = new SerialQueue();
  /** The failures of calls that nobody has awaited. The next call rejects with the first of them. */
  readonly #unseenFailures = new Set<unknown>();
  #closing: Promise<void> | undefined;

  constructor(client: ApiClient) {
    this.client = client;
  }

  checkOpen(): void {
    if (this.#closing) throw this.#closedError();
  }

  async run<T>(work: () => T | Promise<T>): Promise<T> {
    this.checkOpen();
    return await this.#queue.run(async () => (this.#throwUnseenFailure(), work()));
  }

  json<Answer>(call: Call): Promise<Answer> {
    return this.run(() => this.client.json<Answer>(call));
  }

  /** Runs a call that the user need not await. If it fails and nobody has awaited it, the next call or `close` rejects. */
  start<T>(work: () => Promise<T>): PromiseLike<T> {
    this.checkOpen();
    let isAwaited = false;
    const result = this.#queue.run(work);
    result.catch((error: unknown) => isAwaited || this.#unseenFailures.add(error));
    return {
      // oxlint-disable-next-line unicorn/no-thenable
      then: (onFulfilled, onRejected) => {
        isAwaited = true;
        result.catch((error: unknown) => this.#unseenFailures.delete(error));
        return result.then(onFulfilled, onRejected);
      },
    };
  }

  /** Lets the earlier calls finish, runs `release`, and ends the connections and the waits. */
  close(release: () => Promise<void>): Promise<void> {
    return (this.#closing ??= this.#queue.run(async () => {
      await release();
      this.client.close(this.#closedError());
      this.#throwUnseenFailure();
    }));
  }

  #closedError(): UserError {
    return new UserError(
      'OTTLA_CLOSED',
      'The connection to the broker is closed; await the call before close().',
    );
  }

  #throwUnseenFailure(): void {
    for (const failure of this.#unseenFailures) {
      this.#unseenFailures.delete(failure);
      throw failure;
    }
  }
}
