import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../src/cluster/cluster.ts';
import { throwOnOutage, View } from '../../src/cluster/view.ts';
import { resolveConfig } from '../../src/config/resolve.ts';
import { realClock } from '../../src/host/clock.ts';
import { silentLogger } from '../../src/host/logger.ts';
import { MemoryDisk } from '../../src/host/memory-disk.ts';
import { realRandom } from '../../src/host/random.ts';
import { FindCoordinator } from '../../src/protocol/messages/find-coordinator.ts';
import { GroupActivity } from '../../src/activity/groups/group-activity.ts';
import { parseRecords } from '../../src/testing/user-records.ts';
import { GroupProgress } from '../../src/testing/group-progress.ts';
import { explainRecordsTimeout } from '../../src/testing/explanations.ts';
import { appendRecords } from '../../src/admin/local/produce.ts';
import { OffsetBaseline } from '../../src/testing/offset-baseline.ts';
import { rawClient } from '../support/broker.ts';

// One node of a local cluster, seen alone, stands in for a broker under Kafka's controllers.
test('the kit of one broker among others names what is led elsewhere, and does not take it for empty', async () => {
  const topics = [{ name: 't', partitions: 2, config: {} }];
  const overrides = { 'offsets.topic.num.partitions': '1' };
  const config = resolveConfig({ brokers: 2, port: 0, dataDir: '/data', topics, overrides });
  const host = { clock: realClock, disk: new MemoryDisk(realClock), random: realRandom };
  const cluster = await Cluster.start({ config, host, logger: silentLogger });
  onTestFinished(() => cluster.close());
  await (await rawClient(cluster.nodeAddresses(1)[0])).call(FindCoordinator, 3, { key: 'g' });
  await cluster.settled();
  const viewFrom = (id) => new View(cluster.broker(id).node);
  const topic = cluster.image.topic('t');
  const [{ leader: other }, { leader: own }] = topic.partitions;
  const view = viewFrom(own);
  const reason = `partition t-0 is led by broker ${other}, and only this broker's state can be read here`;

  expect(() => throwOnOutage(view.outages(topic))).toThrow(`The ${reason}; use a Kafka client`);
  const [, cause] = explainRecordsTimeout('t', 'topic t has no record', view, {
    baseline: new OffsetBaseline(),
  });
  expect(cause).toBe(reason);
  await expect(appendRecords(view, 't', parseRecords([{ value: 'a', partition: 0 }]))).rejects.toThrow(
    reason,
  );
  expect(await appendRecords(view, 't', parseRecords([{ value: 'a' }]))).toMatchObject([{ partition: 1 }]);

  const coordinator = cluster.image.topic('__consumer_offsets').partitions[0].leader;
  const offsetsFrom = (id) =>
    new GroupProgress('g', viewFrom(id), {
      groups: new GroupActivity(realClock, () => undefined),
      baseline: new OffsetBaseline(),
    }).offsets();
  expect(offsetsFrom(coordinator)).toEqual([]);
  expect(() => offsetsFrom(3 - coordinator)).toThrow(`__consumer_offsets-0 is led by broker ${coordinator}`);
});
