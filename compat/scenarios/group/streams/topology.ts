import { CreatePartitions } from '../../../../src/protocol/messages/create-partitions.ts';
import { DeleteTopics } from '../../../../src/protocol/messages/delete-topics.ts';
import { DescribeConfigs } from '../../../../src/protocol/messages/describe-configs.ts';
import { Metadata } from '../../../../src/protocol/messages/metadata.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { pinCases } from '../../support/requests.ts';
import { UNRECORDED } from '../consumer/consumers.ts';
import { Application, NO_TASKS, PROMPT, type Subtopologies } from './threads.ts';

const TOPIC_RESOURCE = 2;

/** Waits for the topics, and returns their partition counts. */
async function partitionCounts({ t }: Application, ...labels: string[]): Promise<number[]> {
  const counts = [];
  for (const label of labels) {
    const { name } = await t.awaitTopic(t.name(label));
    const { topics } = await t.call(
      Metadata,
      9,
      { topics: [{ name }], allowAutoTopicCreation: false },
      UNRECORDED,
    );
    counts.push(topics[0]!.partitions.length);
  }
  return t.note('partitions', counts);
}

export default [
  scenario('internal topics are created with derived counts, and then tasks are assigned', async (t) => {
    const app = await Application.create(t, 3);
    const y = await app.addTopic('y', 2);
    const topic = (label: string, rest = {}): { name: string } => ({ name: t.name(label), ...rest });
    const compacted = { topicConfigs: [{ key: 'cleanup.policy', value: 'compact' }], replicationFactor: 1 };
    app.subtopologies = [
      {
        subtopologyId: 'x',
        sourceTopics: [app.topic.name],
        repartitionSinkTopics: ['joined', 'free', 'fixed'].map((label) => t.name(label)),
      },
      {
        subtopologyId: 'y',
        sourceTopics: [y.name],
        repartitionSourceTopics: [topic('joined')],
        copartitionGroups: [{ sourceTopics: [0], repartitionSourceTopics: [0] }],
        stateChangelogTopics: [topic('store', compacted)],
      },
      {
        subtopologyId: 'z',
        repartitionSourceTopics: [topic('free'), topic('fixed', { partitions: 1 })],
        stateChangelogTopics: [topic('wide')],
      },
    ];
    const a = app.thread('a');
    assert.equal(await a.join(), '2: status 3');
    assert.deepEqual(await partitionCounts(app, 'joined', 'store', 'free', 'fixed', 'wide'), [2, 2, 3, 1, 3]);
    await app.awaitCoordinator();
    assert.equal(await app.status(), 'NotReady 2 of 1');
    assert.equal(await a.beat(), '3: x0 x1 x2 y0 y1 z0 z1 z2');
    assert.equal(await app.status(), 'Stable 3 of 1');
    const resources = [
      { resourceType: TOPIC_RESOURCE, resourceName: t.name('store'), configurationKeys: ['cleanup.policy'] },
    ];
    assert.equal((await t.call(DescribeConfigs, 4, { resources })).results[0]?.configs[0]?.value, 'compact');
  }),

  scenario('the status says why an internal topic cannot be created', async (t) => {
    const app = await Application.create(t, 1);
    app.subtopologies = [
      { ...app.subtopologies[0], stateChangelogTopics: [{ name: t.name('store'), replicationFactor: 99 }] },
    ];
    const a = app.thread('a');
    await a.join();
    assert.equal(
      await a.beatUntil(({ status }) => /replication factor/i.test(status?.[0]?.statusDetail ?? '')),
      '2 status 3',
    );
  }),

  scenario('tasks follow the source topics as they come, grow and go', async (t) => {
    const app = await Application.create(t, 1);
    const name = t.name('y');
    app.subtopologies.push({ subtopologyId: 'y', sourceTopics: [name] });
    const a = app.thread('a');
    assert.equal(await a.join(), '2: status 1');
    assert.match(a.reply?.status?.[0]?.statusDetail ?? '', new RegExp(name));
    await app.addTopic('y', 1);
    assert.equal(await a.beat(), '3: x0 y0');
    await t.call(
      CreatePartitions,
      3,
      { topics: [{ name, count: 2, assignments: null }], timeoutMs: 30_000 },
      UNRECORDED,
    );
    await app.awaitCoordinator();
    assert.equal(await a.beat(), '4: x0 y0 y1');
    await t.call(DeleteTopics, 5, { topicNames: [name], timeoutMs: 30_000 }, UNRECORDED);
    await app.awaitCoordinator();
    assert.equal(await a.beat(), '4: status 1');
    assert.equal(await a.beat(), '5 status 1');
    assert.equal(await app.status(), 'NotReady 5 of 1');
  }),

  scenario('topics whose counts do not fit give status 2, and an impossible topology an error', async (t) => {
    const app = await Application.create(t, 2);
    const [x, y] = [app.topic.name, (await app.addTopic('y', 3)).name];
    const [r, s] = [t.name('r'), t.name('s')];
    const writer = { subtopologyId: 'w', sourceTopics: [x], repartitionSinkTopics: [r, s] };
    const one = (fields: Subtopologies[number]): Subtopologies => [
      { subtopologyId: 'x', sourceTopics: [x], ...fields },
    ];
    const joining = (sourceTopics: number[], repartitionSourceTopics: number[]): Subtopologies[number] => ({
      copartitionGroups: [{ sourceTopics, repartitionSourceTopics }],
    });
    const a = app.thread('a');
    let count = 0;
    await pinCases<Subtopologies, string>(
      {
        'joined sources': [one({ sourceTopics: [x, y], ...joining([0, 1], []) }), '2: status 2'],
        'a fixed count joined with a source': [
          [writer, ...one({ repartitionSourceTopics: [{ name: r, partitions: 5 }], ...joining([0], [0]) })],
          '2: status 2',
        ],
        'two fixed counts': [
          [
            writer,
            ...one({
              repartitionSourceTopics: [
                { name: r, partitions: 5 },
                { name: s, partitions: 4 },
              ],
              ...joining([], [0, 1]),
            }),
          ],
          '2: status 2',
        ],
        'an existing changelog': [one({ stateChangelogTopics: [{ name: y }] }), '2: status 2'],
        'sources that are only merged': [one({ sourceTopics: [x, y] }), '2: x0 x1 x2'],
        'no subtopology': [[], '2:'],
        'a pattern': [one({ sourceTopicRegex: ['x.*'] }), 'error 42'],
        'an internal topic of Kafka': [one({ sourceTopics: ['__consumer_offsets'] }), 'error 130'],
        'an illegal name': [one({ repartitionSinkTopics: ['a b'] }), 'error 130'],
        'a changelog with a count': [
          one({ stateChangelogTopics: [{ name: r, partitions: 2 }] }),
          'error 130',
        ],
        'no source': [one({ sourceTopics: [] }), 'error 130'],
        'a repartition topic that nobody writes': [
          one({ repartitionSourceTopics: [{ name: r }] }),
          'error 130',
        ],
        'a loop': [
          one({ sourceTopics: [], repartitionSourceTopics: [{ name: r }], repartitionSinkTopics: [r] }),
          'error 130',
        ],
        'one id twice': [[...one({}), ...one({})], 'error -1'],
        'an index out of range': [one(joining([1], [])), 'error -1'],
        'a negative count': [one({ repartitionSourceTopics: [{ name: r, partitions: -1 }] }), 'error -1'],
      },
      async (subtopologies) => {
        const groupId = t.name(`${count}`);
        await app.configure(groupId, PROMPT);
        const result = await a.join({ groupId, topology: { subtopologies } });
        // A refused topology leaves no group, so the next case can use its id.
        if (!result.startsWith('error')) count++;
        return result;
      },
    );
  }),

  scenario('a changed topology gives 42, and an older one status 0', async (t) => {
    const app = await Application.create(t, 1);
    await app.addSubtopology('y', 1, false);
    const { subtopologies } = app;
    const [a, b] = [app.thread('a'), app.thread('b')];
    assert.equal(await a.join({ topology: { epoch: -1, subtopologies } }), 'error -1');
    assert.equal(await a.join({ topology: { epoch: 1, subtopologies } }), '2: x0 y0');
    assert.equal(await b.join({ topology: { epoch: 2, subtopologies } }), 'error 42');
    assert.equal(await b.join({ topology: { epoch: 1, subtopologies: subtopologies.slice(1) } }), 'error 42');
    assert.equal(await b.join({ topology: { epoch: 0, subtopologies: [] } }), '3: status 0');
    assert.equal(await b.beat(NO_TASKS), '3 status 0');
    assert.equal(await b.join({ topology: { epoch: 1, subtopologies: subtopologies.toReversed() } }), '4:');
    await a.leave();
    await b.leave();
    assert.equal(await a.join({ topology: { epoch: 2, subtopologies } }), 'error 42');
  }),
];
