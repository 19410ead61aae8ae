import assert from 'node:assert/strict';
import { ConsumerGroupHeartbeat } from '../../src/protocol/messages/consumer-group-heartbeat.ts';
import { ANY_ORDER, EXIT_CODE_ONLY, NOTHING, type Shell, WAITS } from './shell.ts';

const KEYED = '--reader-property parse.key=true --reader-property key.separator=:';
const FROM_START = '--from-beginning --timeout-ms 60000 --command-property fetch.max.wait.ms=20';

export function formatted(topic: string, formatter: string, count: number): `console-consumer ${string}` {
  const name = `org.apache.kafka.tools.consumer.${formatter}`;
  return `console-consumer --topic ${topic} --partition 0 --offset earliest --timeout-ms 60000 --max-messages ${count} --formatter ${name}`;
}

/** The first use of groups on this broker, so that the offsets topic starts with its records. */
export async function consoles(sh: Shell): Promise<void> {
  await sh.t.createTopic('words');
  await sh.run(`console-producer --topic words ${KEYED}`, NOTHING, { input: 'a:one\nb:two\nc:drei ✓\n' });
  await sh.run(
    'consumer-groups --reset-offsets --group first --topic words --to-offset 1 --execute',
    /first words 0 1/,
  );
  await sh.run(formatted('__consumer_offsets', 'OffsetsMessageFormatter', 1), /"group":"first".*"offset":1/, {
    view: (lines) => lines.map((line) => line.replace(/"topicId":"[\w-]+"/, '')),
  });
  await sh.run(
    `console-consumer --topic words --group first --max-messages 2 --formatter-property print.key=true ${FROM_START}`,
    /^b two\nc drei ✓\n/,
  );
}

export function consumerGroups(protocol: 'classic' | 'consumer'): (sh: Shell) => Promise<void> {
  return async (sh) => {
    const [group, topic] = [`--group ${protocol}`, `--topic ${protocol}`];
    await sh.t.createTopic(protocol);
    await sh.run(`console-producer ${topic}`, NOTHING, { input: 'one\ntwo\nthree\n' });
    const consume =
      `console-consumer ${topic} ${group} --command-property group.protocol=${protocol} ${FROM_START}` as const;
    await sh.run(`${consume} --max-messages 2`, /^one\ntwo\n/);
    await sh.run(`consumer-groups --describe ${group}`, /0 2 3 1 - - -[^]*has no active members/, WAITS);
    await sh.run(`consumer-groups --describe ${group} --state`, /Empty 0/);
    await sh.run(
      'consumer-groups --list --state --type',
      new RegExp(`^${protocol} ${protocol} Empty`, 'im'),
      ANY_ORDER,
    );
    await sh.run(`consumer-groups --reset-offsets ${group} ${topic} --to-latest --dry-run`, /0 3$/);
    await sh.run(`consumer-groups --reset-offsets ${group} ${topic} --shift-by -1 --execute`, /0 1$/);
    await sh.run(`${consume} --max-messages 1`, /^two\n/);
    await sh.run(`consumer-groups --delete-offsets ${group} ${topic}`, /0 Successful/);
    await sh.run(`consumer-groups --delete ${group}`, /was successful/);
    await sh.run(`consumer-groups --describe ${group}`, /GroupIdNotFoundException/, EXIT_CODE_ONLY);
  };
}

export async function liveGroup(sh: Shell): Promise<void> {
  const { t } = sh;
  const { name, id: topicId } = await t.createTopic('busy', { partitions: 2 });
  const member = { groupId: 'live', memberId: 'member-1' };
  const join = { ...member, rebalanceTimeoutMs: 60_000, subscribedTopicNames: [name], topicPartitions: [] };
  const { memberEpoch } = await t.main.callUntil(
    ConsumerGroupHeartbeat,
    1,
    join,
    ({ assignment }) => assignment?.topicPartitions.length === 1,
  );
  const owned = { ...member, memberEpoch, topicPartitions: [{ topicId, partitions: [0, 1] }] };
  assert.equal((await t.call(ConsumerGroupHeartbeat, 1, owned)).errorCode, 0);
  await sh.run('consumer-groups --describe --group live', /live busy 1 - 0 - member-1/);
  await sh.run('consumer-groups --describe --group live --members --verbose', /member-1 .* busy:0,1/);
  await sh.run('consumer-groups --describe --group live --state --verbose', /uniform Stable/);
  await sh.run(
    'consumer-groups --reset-offsets --group live --topic busy --to-earliest --execute',
    /can only be reset if the group 'live' is inactive/,
  );
  await sh.run('consumer-groups --delete-offsets --group live --topic busy', /actively subscribed/);
  await sh.run('consumer-groups --delete --group live', /GroupNotEmptyException/);
}
