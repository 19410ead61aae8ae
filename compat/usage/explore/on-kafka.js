/**
 * `node on-kafka.js APP VERSION KAFKA PROXY` runs an app's own test from examples/explore-mistakes against real Kafka. The
 * app connects through the proxy. The few calls of the test kit that the test needs are made with kafkajs, directly.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { consume, createKafka, createProducer } from './src/kafka.js';
import { APPS } from './test/apps.js';

const [name, version, kafkaAddress, proxyAddress] = process.argv.slice(2);
const app = APPS[name];
const topics = Object.keys(app.options.topics);
const kafka = createKafka('test', [kafkaAddress]);
const [admin, producer] = [kafka.admin(), createProducer(kafka, { idempotent: true })];
const endOf = async (topic) => Number((await admin.fetchTopicOffsets(topic))[0].high);

async function until(isDone) {
  const deadline = AbortSignal.timeout(60_000);
  while (!(await isDone())) await sleep(50, undefined, { signal: deadline });
}

const broker = {
  brokers: [proxyAddress],
  produce: (topic, messages) => producer.send({ topic, messages }),
  // Each of these apps reads the first of its topics.
  waitForGroup: (groupId) =>
    until(async () => {
      const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: [topics[0]] });
      return Number(partitions[0].offset) === (await endOf(topics[0]));
    }),
  async records(topic) {
    const [records, count] = [[], await endOf(topic)];
    const stop = await consume(
      kafka,
      `test-${process.pid}`,
      { topic, fromBeginning: true },
      async (key) => void records.push({ key }),
    );
    await until(() => records.length === count);
    await stop();
    return records;
  },
};

await Promise.all([admin.connect(), producer.connect()]);
await admin.createTopics({
  topics: topics.map((topic) => ({ topic, numPartitions: 1 })),
  waitForLeaders: false,
});
// A topic is known a moment before it has a leader.
for (const topic of topics)
  await until(() =>
    endOf(topic).then(
      (end) => end === 0,
      () => false,
    ),
  );
try {
  await app.test(version, broker);
  console.log('passed');
} catch (error) {
  console.log(app.error.test(error) ? `failed with ${error.actual.join()}` : error);
} finally {
  // Deleting a topic also deletes its committed offsets.
  await admin.deleteTopics({ topics });
  await Promise.all([admin.disconnect(), producer.disconnect()]);
}
