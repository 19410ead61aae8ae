import { expect, test } from 'vitest';
import { CreateTopics } from '../../../src/protocol/messages/create-topics.ts';
import { Fetch } from '../../../src/protocol/messages/fetch.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { Produce } from '../../../src/protocol/messages/produce.ts';
import type { Broker } from '../../harness/broker.ts';
import { withContext } from '../../harness/by-hand.ts';
import type { Topic } from '../../harness/context.ts';
import { until } from '../../harness/wait.ts';
import { withWire } from '../../harness/wire.ts';
import { clusterOptions, launchKafka } from '../../kafka/launch.ts';
import { launchOttla } from '../../ottla/launch.ts';
import { batch, valuesOf } from '../../scenarios/support/batches.ts';
import { append, fetch, fetchRequest, only, produceRequest } from '../../scenarios/support/requests.ts';
import { disposed } from '../disposed.ts';
import { fingerprintOf } from '../files.ts';

/** There is a topic for each role that node 2 can have in a partition. The first replica is the leader. */
const REPLICAS = { lacked: [1], led: [2], followed: [1, 2] };

/** Creates the topic, writes one record, and waits until every replica has it. */
function createOn(leader: Broker, name: string, brokerIds: number[]): Promise<Topic> {
  return withWire(leader.address, async (wire) => {
    const listBrokers = () => wire.call(Metadata, 12, { topics: [] });
    await until('both brokers', listBrokers, ({ brokers }) => brokers.length === 2);
    const assignments = [{ partitionIndex: 0, brokerIds }];
    const configs = [{ name: 'retention.ms', value: '-1' }];
    const topics = [{ name, numPartitions: -1, replicationFactor: -1, assignments, configs }];
    const created = only((await wire.call(CreateTopics, 7, { topics })).topics);
    expect(created.errorCode).toBe(0);

    const topic = { name, id: created.topicId };
    const read = () => wire.call(Fetch, 12, fetchRequest(topic));
    await until('a leader', read, ({ responses }) => responses[0]?.partitions[0]?.errorCode === 0);
    const { responses } = await wire.call(Produce, 11, produceRequest(topic, batch(['old']), { acks: -1 }));
    expect(only(only(responses).partitionResponses).errorCode).toBe(0);
    return topic;
  });
}

test("--from serves one broker's directory out of a cluster, and names what it lacks", async () => {
  const clusterId = 'Y29tcGF0LWNsdXN0ZXItMQ';
  const nodes = await clusterOptions(clusterId, 2);
  const [first, second] = [await disposed(launchKafka(nodes[0])), await disposed(launchKafka(nodes[1]))];
  const topics: Topic[] = [];
  for (const [name, brokerIds] of Object.entries(REPLICAS)) {
    topics.push(await createOn(brokerIds[0] === 1 ? first : second, name, brokerIds));
  }
  await second.stop();
  await first.kill();
  const { dataDir } = second;
  const fingerprint = fingerprintOf(dataDir);

  const ottla = await disposed(launchOttla({ dataDir, untouched: true }));
  await withContext(ottla.address, async (t) => {
    expect(t.target).toMatchObject({ nodeId: 2, clusterId });
    const served: Record<string, string[]> = {};
    for (const topic of topics) {
      expect(await t.awaitTopic(topic.name)).toEqual(topic);
      await append(t, topic, [batch(['new'])]);
      served[topic.name] = valuesOf(await fetch(t, topic));
    }
    expect(served).toEqual({ lacked: ['new'], led: ['old', 'new'], followed: ['old', 'new'] });
  });
  await ottla.stop();
  expect(ottla.log()).toMatch(/"partitions":\["lacked-0"\].*missing/);
  expect(fingerprintOf(dataDir)).toEqual(fingerprint);

  await expect(disposed(launchOttla({ dataDir }))).rejects.toThrow('open the directory with --from');
  // The lock file was created and removed, which changes the top directory's modification time.
  expect({ ...fingerprintOf(dataDir), '.': fingerprint['.'] }).toEqual(fingerprint);
});
