import path from 'node:path';
import { startBroker } from '../../src/index.ts';
import { withAdmin } from '../cli/support.ts';

/** Creates the data directory `kafka-copy`, which the guide to debugging expects its reader to bring. */
export async function createKafkaCopy(project: string): Promise<void> {
  await using broker = await startBroker({
    dataDir: path.join(project, 'kafka-copy'),
    topics: { orders: 1 },
  });
  await broker.produce('orders', [{ value: 'paid' }, { value: 'poison' }]);
  const partitions = [{ partition: 0, offset: '1' }];
  await withAdmin(broker.brokers[0], (admin) =>
    admin.setOffsets({ groupId: 'billing', topic: 'orders', partitions }),
  );
}
