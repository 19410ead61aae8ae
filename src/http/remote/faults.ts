/** The faults of a remote kit. Their hits arrive on an event stream, which the first `inject` opens. */
import { createInterface } from 'node:readline';
import { UserError } from '../../host/errors.ts';
import { readFaultOptions } from '../../testing/fault-rule.ts';
import type { Calls } from './calls.ts';
import type { PendingFault, RemoteFault } from './types.ts';

interface FaultState {
  readonly id: number;
  readonly hits: number;
}

export class RemoteFaults {
  readonly #calls: Calls;
  /** The hits of this kit's faults, by id. */
  readonly #hits = new Map<number, number>();
  /** The hits that arrive while a fault is being added, when its id is not known yet. */
  #earlyHits: Map<number, number> | undefined;
  #isFollowing = false;

  constructor(calls: Calls) {
    this.#calls = calls;
  }

  inject(given: unknown): PendingFault {
    this.#calls.checkOpen();
    const body = readFaultOptions(given);
    const hitsById = this.#hits;
    let id: number | undefined;
    const fault: RemoteFault = {
      get hits() {
        return id === undefined ? 0 : (hitsById.get(id) ?? 0);
      },
      remove: () => this.#calls.run(() => (id === undefined ? undefined : this.#remove(id))),
    };
    const added = this.#calls.start(async () => {
      id = await this.#add(body);
      return fault;
    });
    return {
      get hits() {
        return fault.hits;
      },
      remove: () => fault.remove(),
      // oxlint-disable-next-line unicorn/no-thenable
      then: (onFulfilled, onRejected) => added.then(onFulfilled, onRejected),
    };
  }

  async #add(body: object): Promise<number> {
    if (!this.#isFollowing) await this.#follow();
    const early = (this.#earlyHits = new Map<number, number>());
    try {
      const { id } = await this.#calls.client.json<FaultState>({ method: 'POST', path: '/api/faults', body });
      this.#hits.set(id, early.get(id) ?? 0);
      return id;
    } finally {
      this.#earlyHits = undefined;
    }
  }

  async #remove(id: number): Promise<void> {
    try {
      this.#update(
        await this.#calls.client.json<FaultState>({ method: 'DELETE', path: `/api/faults/${id}` }),
      );
    } catch (error) {
      // The broker forgets a fault some time after it has ended.
      if (!(error instanceof UserError && error.code === 'OTTLA_UNKNOWN_FAULT')) throw error;
    }
  }

  #update({ id, hits }: FaultState): void {
    const known = this.#hits.get(id);
    if (known === undefined) this.#earlyHits?.set(id, hits);
    else this.#hits.set(id, Math.max(known, hits));
  }

  async #follow(): Promise<void> {
    const { client } = this.#calls;
    const response = await client.open({ method: 'GET', path: '/api/faults/events' });
    this.#isFollowing = true;
    // The stream must not keep a process alive that has forgotten to call close().
    response.socket.unref();
    createInterface({ input: response })
      .on('error', () => {})
      .on('line', (line) => {
        if (!line.startsWith('data: ')) return;
        for (const state of (JSON.parse(line.slice('data: '.length)) as { faults: FaultState[] }).faults)
          this.#update(state);
      });
    // The server drops a stream that this process has not read for long, as at a breakpoint. A new one starts with the
    // present hits. If it cannot be opened, the broker is gone, which the next call reports.
    response.once('close', () => {
      this.#isFollowing = false;
      if (!client.closed.aborted && !response.complete) this.#follow().catch(() => {});
    });
  }
}
