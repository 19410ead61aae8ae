/** The snapshots of a remote kit. Their data stays with the broker until the kit is closed. */
import { Readable } from 'node:stream';
import { badOption, wrongType } from '../../config/argument-checks.ts';
import { systemErrorCode, UserError } from '../../host/errors.ts';
import { DataSnapshot, REMOTE_SNAPSHOT_ID, saveSnapshot } from '../../testing/snapshot.ts';
import type { Snapshot } from '../../testing/types.ts';
import { ANSWER_MS } from './api-client.ts';
import type { Calls } from './calls.ts';

export class RemoteSnapshots {
  readonly #calls: Calls;
  readonly #ids: string[] = [];

  constructor(calls: Calls) {
    this.#calls = calls;
  }

  take(): Promise<Snapshot> {
    return this.#calls.run(async () => {
      const { id } = await this.#calls.client.json<{ id: string }>({
        method: 'POST',
        path: '/api/snapshots',
      });
      this.#ids.push(id);
      return { [REMOTE_SNAPSHOT_ID]: id, save: (directory: string) => this.#save(id, directory) };
    });
  }

  async restore(snapshot: unknown): Promise<void> {
    if (snapshot instanceof DataSnapshot)
      throw badOption("The snapshot was taken in the broker's process; take it through connectBroker().");
    const id = (snapshot as Record<string, unknown> | null | undefined)?.[REMOTE_SNAPSHOT_ID];
    if (typeof id !== 'string')
      throw wrongType('The snapshot', snapshot, 'what `await broker.snapshot()` gave');
    await this.#calls.json({ method: 'POST', path: `/api/snapshots/${encodeURIComponent(id)}/restore` });
  }

  /** Frees the broker's memory. A failure is ignored, because it means that the broker or the snapshot is gone. */
  async deleteAll(): Promise<void> {
    const deleting = this.#ids.map((id) =>
      this.#calls.client.json({ method: 'DELETE', path: `/api/snapshots/${id}`, deadlineMs: ANSWER_MS }),
    );
    await Promise.allSettled(deleting);
  }

  #save(id: string, directory: unknown): Promise<void> {
    const { client } = this.#calls;
    return this.#calls.run(() =>
      saveSnapshot(directory, async (target, created) => {
        const { unpackTree } = await import('../snapshot-archive.ts');
        const response = await client.open({ method: 'GET', path: `/api/snapshots/${id}/archive` });
        try {
          await unpackTree(Readable.toWeb(response) as ReadableStream<Uint8Array>, target, created);
        } catch (error) {
          // An error of this machine's disk is the same as in the broker's process.
          if (error instanceof UserError || (systemErrorCode(error) && !response.errored)) throw error;
          client.throwLost(response.errored ?? error);
        } finally {
          if (!response.complete) response.destroy();
        }
      }),
    );
  }
}
