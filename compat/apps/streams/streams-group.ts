/** Two instances of WordCount.java share their work in a Streams group (KIP-1071), each with standbys of the other's stores. */
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { StreamsGroupDescribe } from '../../../src/protocol/messages/streams-group-describe.ts';
import type { Broker } from '../../harness/broker.ts';
import { withWire } from '../../harness/wire.ts';
import { writeProperties } from '../../kafka/node-files.ts';
import { bootstrap, readTopic } from '../support/clients.ts';
import type { Program } from '../support/program.ts';
import type { Application, Stage } from '../support/stage.ts';
import { assertExact, jars, prepare, produceWords, SETTINGS, WORDS } from './word-count.ts';

const GROUP_ID = SETTINGS['application.id'];
const GROUP_RESOURCE = 32;
const QUARTER = WORDS.length / 4;

async function askForStandbys(broker: Broker): Promise<void> {
  const configs = [{ name: 'streams.num.standby.replicas', value: '1' }];
  const resources = [{ resourceType: GROUP_RESOURCE, resourceName: GROUP_ID, configs }];
  const { responses } = await withWire(broker.address, (wire) =>
    wire.call(IncrementalAlterConfigs, 1, { resources }),
  );
  assert.equal(responses[0]?.errorCode, 0);
}

/** Returns true if the group is stable, and each of its two members has standbys, and active tasks of both subtopologies. */
async function isShared(broker: Broker): Promise<boolean> {
  const { groups } = await withWire(broker.address, (wire) =>
    wire.call(StreamsGroupDescribe, 1, { groupIds: [GROUP_ID] }),
  );
  const { groupState, members } = groups[0]!;
  const hasBoth = members.every(
    ({ assignment }) => assignment.activeTasks.length === 2 && assignment.standbyTasks.length === 1,
  );
  return groupState === 'Stable' && members.length === 2 && hasBoth;
}

function start(stage: Stage, broker: Broker, name: string): Program {
  const settings = writeProperties(join(stage.directory, `${name}.properties`), {
    ...SETTINGS,
    'group.protocol': 'streams',
    'bootstrap.servers': bootstrap(broker),
    'state.dir': join(stage.directory, name),
  });
  return stage.java(jars(), 'WordCount', [settings, '0']);
}

/** The second instance joins while the first one counts. `remove` then ends the first, with more input to come. */
function twoInstances(
  promise: string,
  remove: (first: Program, broker: Broker) => Promise<void>,
): Application {
  return {
    promise,
    install: jars,
    async run(stage) {
      const broker = await prepare(stage);
      await askForStandbys(broker);
      const committedCount = async (): Promise<number> => (await readTopic(broker, 'counts')).length;
      const first = start(stage, broker, 'first');
      await produceWords(broker, WORDS.slice(0, QUARTER));
      await first.until('the first counts', committedCount, (count) => count > 0);

      const second = start(stage, broker, 'second');
      await second.until('its share of the tasks', () => isShared(broker), Boolean);
      await produceWords(broker, WORDS.slice(QUARTER, 2 * QUARTER));
      await second.until('the counts of both', committedCount, (count) => count >= 2 * QUARTER);

      await produceWords(broker, WORDS.slice(2 * QUARTER, 3 * QUARTER));
      await remove(first, broker);
      await produceWords(broker, WORDS.slice(3 * QUARTER));
      await second.until('all counts', committedCount, (count) => count >= WORDS.length);
      await second.stop();
      assertExact(await readTopic(broker, 'counts'));
    },
  };
}

export const streamsGroup: Application = twoInstances(
  'two instances in a Streams group count exactly, as one joins and the other leaves',
  (first) => first.stop(),
);

export const streamsGroupWithKills: Application = twoInstances(
  'two instances in a Streams group count exactly, through kills of the broker and of one of them',
  async (first, broker) => {
    await broker.kill();
    await broker.start();
    await first.until('the group to carry on', () => isShared(broker), Boolean);
    await first.kill();
  },
);
