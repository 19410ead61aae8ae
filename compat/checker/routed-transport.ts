import type { Api } from '../../src/protocol/codec/schema.ts';
import { CannotRunError } from '../harness/target.ts';
import type { Transport, Wire } from '../harness/wire.ts';
import type { Router } from './router.ts';

/** One of a scenario's connections, which is a socket to each node that its requests belong to. */
export class RoutedTransport implements Transport {
  readonly #router: Router;
  readonly #wires = new Map<number, Promise<Wire>>();
  #correlationId = 0;
  #isClosed = false;

  constructor(router: Router) {
    this.#router = router;
  }

  nextCorrelationId(): number {
    return ++this.#correlationId;
  }

  versionFor(api: Api<unknown, unknown>, version: number, request: unknown): number {
    return this.#router.versionFor(api, version, request);
  }

  async exchange<Response>(
    api: Api<unknown, Response>,
    version: number,
    frame: Buffer,
    request: unknown,
  ): Promise<Response> {
    const router = this.#router;
    const { frames, join } = await router.inOrder(async () => {
      const { nodeIds, join } = await router.route(api, request);
      const wires = await Promise.all(nodeIds.map((nodeId) => this.#wireTo(nodeId)));
      for (const wire of wires) wire.write(frame);
      // The queue must not wait for the responses, because a later request may be what ends the broker's wait.
      return { frames: Promise.all(wires.map((wire) => wire.read())), join };
    });
    const replies = (await frames).map((bytes) => router.decode(api, version, frame, bytes));
    return (join ? join(replies) : replies[0]) as Response;
  }

  write(bytes: Buffer): void {
    // If the connection cannot be opened, the next read reports that.
    this.#withRawWire((wire) => wire.write(bytes)).catch(() => {});
  }

  async read(): Promise<Buffer> {
    return (await this.#withRawWire((wire) => ({ frame: wire.read() }))).frame;
  }

  async replyTo<Response>(frame: Buffer, api: Api<unknown, Response>, version: number): Promise<Response> {
    return this.#router.decode(api, version, frame, await this.read());
  }

  close(): void {
    void this.#router.inOrder(() => {
      this.#isClosed = true;
      return Promise.allSettled([...this.#wires.values()].map(async (wire) => (await wire).close()));
    });
  }

  #withRawWire<T>(step: (wire: Wire) => T): Promise<T> {
    return this.#router.inOrder(async () => step(await this.#wireTo(this.#router.lastLeader)));
  }

  #wireTo(nodeId: number): Promise<Wire> {
    if (this.#isClosed) throw new CannotRunError('The scenario has closed this connection');
    return this.#router.wireTo(nodeId, this.#wires);
  }
}
