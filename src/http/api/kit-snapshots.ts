/** The routes of the test kit's snapshots. The broker keeps them in memory until they are deleted. */
import { UserError } from '../../host/errors.ts';
import { realRandom } from '../../host/random.ts';
import { SerialQueue } from '../../host/serial-queue.ts';
import { quote } from '../../host/wording.ts';
import type { DataSnapshot } from '../../testing/snapshot.ts';
import { listTree, packTree } from '../snapshot-archive.ts';
import type { ApiContext, Router } from './router.ts';
import { Done, z } from './schemas.ts';

const MAX_SNAPSHOTS = 100;
const ID_BYTES = 8;

const Snapshot = z
  .object({
    id: z.string(),
    time: z.number().describe("The broker's date when the snapshot was taken."),
    sizeBytes: z.int(),
  })
  .openapi('Snapshot');

interface KeptSnapshot {
  readonly description: z.output<typeof Snapshot>;
  readonly data: DataSnapshot;
}

const refusal = (problem: string): UserError =>
  new UserError(
    'OTTLA_REFUSED',
    `${problem}; close the connections that took them, or delete some with DELETE /api/snapshots/{id}.`,
  );

export function snapshotRoutes(router: Router, { kit, underTest }: ApiContext): void {
  const kept = new Map<string, KeptSnapshot>();
  /** Snapshots are taken one at a time, so that each is checked against the limits with all earlier ones. */
  const taking = new SerialQueue();
  const params = { id: z.string() };

  function requireSnapshot(id: string): KeptSnapshot {
    const snapshot = kept.get(id);
    if (snapshot) return snapshot;
    const causes = 'it was deleted, its connection was closed, or it is of another broker';
    throw new UserError(
      'OTTLA_UNKNOWN_SNAPSHOT',
      `This broker has no snapshot ${quote(id)}: ${causes}; take a new one.`,
    );
  }

  async function take(signal: AbortSignal): Promise<KeptSnapshot> {
    if (kept.size >= MAX_SNAPSHOTS) throw refusal(`The broker already keeps ${MAX_SNAPSHOTS} snapshots`);
    const data = await underTest.snapshot();
    // A client that has gone would never learn the id, and so would never delete the snapshot.
    signal.throwIfAborted();
    const sizeBytes = [...listTree(data.location)].reduce((sum, { size }) => sum + size, 0);
    const totalBytes = [...kept.values()].reduce(
      (sum, { description }) => sum + description.sizeBytes,
      sizeBytes,
    );
    const { maxMemoryBytes } = underTest.config;
    if (kept.size > 0 && totalBytes > maxMemoryBytes)
      throw refusal(
        `The snapshots would take ${totalBytes} bytes, and --max-memory or maxMemoryBytes is ${maxMemoryBytes}`,
      );
    const id = realRandom(ID_BYTES).toString('hex');
    const snapshot = { description: { id, time: underTest.clock.nowMs(), sizeBytes }, data };
    kept.set(id, snapshot);
    return snapshot;
  }

  router.json(
    {
      name: 'snapshot',
      method: 'post',
      path: '/api/snapshots',
      summary: 'Take a snapshot',
      description: `The broker keeps up to ${MAX_SNAPSHOTS}, which together may be as large as its limit for records in memory.`,
      response: Snapshot,
    },
    async ({ signal }) => (await taking.run(() => take(signal))).description,
  );

  router.json(
    {
      name: 'listSnapshots',
      method: 'get',
      path: '/api/snapshots',
      summary: 'List the snapshots',
      response: z.object({ snapshots: z.array(Snapshot) }),
    },
    () => ({ snapshots: [...kept.values()].map(({ description }) => description) }),
  );

  router.json(
    {
      name: 'restore',
      method: 'post',
      path: '/api/snapshots/{id}/restore',
      summary: "Replace all data with a snapshot's",
      description:
        'This also replaces the data in a data directory. It removes all faults, and disconnects the clients.',
      params,
      response: Done,
    },
    ({ params: { id } }) => kit.restore(requireSnapshot(id).data).then(() => ({})),
  );

  router.download(
    {
      name: 'downloadSnapshot',
      path: '/api/snapshots/{id}/archive',
      summary: 'Download a snapshot',
      description: 'The tar archive holds a data directory on which Ottla or Apache Kafka can start.',
      params,
    },
    'application/x-tar',
    ({ params: { id } }) => packTree(requireSnapshot(id).data.location),
  );

  router.json(
    {
      name: 'deleteSnapshot',
      method: 'delete',
      path: '/api/snapshots/{id}',
      summary: 'Delete a snapshot',
      params,
      response: Done,
    },
    ({ params: { id } }) => (requireSnapshot(id), kept.delete(id), {}),
  );
}
