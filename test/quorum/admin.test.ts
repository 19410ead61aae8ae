import { expect, onTestFinished, test } from 'vitest';
import { commitOffsetChanges, deleteGroup } from '../../src/admin/local/group-changes.ts';
import { describeGroupFully, listGroups } from '../../src/admin/local/group-details.ts';
import { PacedView } from '../../src/admin/local/paced-view.ts';
import { RecordCounter } from '../../src/admin/local/record-counter.ts';
import { readPage } from '../../src/admin/local/record-pages.ts';
import { listTopics } from '../../src/admin/local/topic-details.ts';
import { Cluster } from '../../src/cluster/cluster.ts';
import { View } from '../../src/cluster/view.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { eventually } from '../support/eventually.ts';

// One node of a local cluster, seen alone, stands in for a broker under Kafka's controllers.
test('one broker among others gives no count, lag or group for what is led elsewhere, and says why', async () => {
  const topics = [{ name: 't', partitions: 2, config: {} }];
  const overrides = { 'offsets.topic.num.partitions': '1' };
  const config = resolveConfig({ brokers: 2, port: 0, dataDir: '/data', topics, overrides });
  const host = { clock: realClock, disk: new MemoryDisk(realClock), random: realRandom };
  const cluster = await Cluster.start({ config, host, logger: silentLogger });
  onTestFinished(() => cluster.close());
  const changes = [0, 1].map((partition) => ({ topic: 't', partition, offset: 0 }));
  await eventually(() => commitOffsetChanges(new View(cluster), 'g', changes));

  async function readingFrom(nodeId) {
    const view = new View(cluster.broker(nodeId).node);
    return { counter: new RecordCounter(), paced: await PacedView.open(async (work) => work(view)) };
  }
  const coordinator = cluster.image.topic('__consumer_offsets').partitions[0].leader;
  const own = await readingFrom(coordinator);
  const other = await readingFrom(cluster.nodeIds.find((id) => id !== coordinator));
  const problem = expect.stringMatching(/is led by broker \d, and only this broker's state can be read here/);
  const refusal = { code: 'OTTLA_NO_LEADER', message: problem };

  expect(await listTopics(own, false)).toMatchObject([{ topic: 't', partitions: 2, records: null, problem }]);
  const query = { topic: 't', from: 'earliest', isBackward: false, include: [], limit: 1 };
  await expect(readPage(own.paced, query)).rejects.toMatchObject(refusal);
  expect(await listGroups(own)).toMatchObject({
    groups: [{ group: 'g', lag: null, problem }],
    problem: null,
  });
  expect(await listGroups(other)).toEqual({ groups: [], problem });
  await expect(describeGroupFully(other, 'g')).rejects.toMatchObject(refusal);
  await expect(deleteGroup(other.paced.view, 'g')).rejects.toMatchObject(refusal);
});
