import { PART_SCHEMAS } from '../../../../src/coordinator/group/consumer/records.ts';
import { DeleteGroups } from '../../../../src/protocol/messages/delete-groups.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { ourHash, watch } from '../parts.ts';
import { Classic } from './classics.ts';
import { Group } from './consumers.ts';

const SCENARIOS = [
  scenario('a group’s life leaves Kafka’s records in __consumer_offsets', async (t) => {
    const group = await Group.create(t, 2);
    const stored = await watch(PART_SCHEMAS, group, { x: ourHash([group.topic, 2]), none: 0n });
    const a = group.consumer('a', { rackId: 'north', serverAssignor: 'range', instanceId: 'one' });
    const [b, again] = [group.consumer('b'), group.consumer('again', { instanceId: 'one' })];
    await a.join();
    assert.equal(await stored(), 'member epoch target assignmentEpoch current');
    await a.beat();
    assert.equal(await stored(), '');
    await b.join();
    assert.equal(await stored(), 'member epoch target target assignmentEpoch current');
    await group.settle(b, a);
    assert.equal(await stored(), 'current current current current');
    await a.leave(-2);
    await again.join();
    assert.equal(await stored(), 'current -current -target -member member target current current');
    await again.leave();
    await b.leave();
    assert.equal(
      await stored(),
      '-current -target -member epoch -current -target -member epoch assignmentEpoch',
    );
    await t.call(DeleteGroups, 2, { groupsNames: [group.id] });
    assert.equal(await stored(), '-assignmentEpoch -topics -epoch');
  }),

  scenario('a pattern’s topics are stored, and hashed as Kafka hashes them', async (t) => {
    const group = await Group.create(t, 1);
    const y = await group.addTopic('y'.repeat(100), 9);
    const stored = await watch(PART_SCHEMAS, group, { both: ourHash([group.topic, 1], [y, 9]), none: 0n });
    const a = group.consumer('a', { subscribedTopicNames: [], subscribedTopicRegex: t.name('.+') });
    await a.join();
    await group.awaitEpoch(2);
    assert.equal(await stored(), 'member current pattern epoch');
    await a.leave();
    assert.equal(await stored(), '-current -target -member -pattern epoch assignmentEpoch');
  }),

  scenario('a change of protocol deletes the group in one form, and writes it in the other', async (t) => {
    const group = await Group.create(t, 2);
    const [old, fresh] = [new Classic(group, 'old'), group.consumer('fresh', { serverAssignor: 'range' })];
    await old.lead([0, 1]);
    const stored = await watch(PART_SCHEMAS, group, { x: ourHash([group.topic, 2]) });
    await fresh.join();
    assert.equal(
      await stored(),
      '-classic member epoch target assignmentEpoch current member epoch target target assignmentEpoch current',
    );
    await old.rejoin();
    assert.equal(await stored(), 'member current');
    await fresh.leave();
    assert.equal(
      await stored(),
      '-current -current -target -target -assignmentEpoch -member -member -topics -epoch classic',
    );
  }),
];

// The hash of a topic covers the racks of its replicas.
export default SCENARIOS.map((one) => ({ ...one, needs: 'no rack' }) as const);
