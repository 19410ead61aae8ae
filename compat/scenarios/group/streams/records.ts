import { PART_SCHEMAS } from '../../../../src/coordinator/group/streams/records.ts';
import { DeleteGroups } from '../../../../src/protocol/messages/delete-groups.ts';
import { assert } from '../../../harness/assert.ts';
import { scenario } from '../../../harness/scenario.ts';
import { commit } from '../offsets.ts';
import { ourHash, watch } from '../parts.ts';
import { Application } from './threads.ts';

export default [
  scenario(
    'a group’s life leaves Kafka’s records in __consumer_offsets',
    async (t) => {
      const app = await Application.create(t, 2, 1);
      const changelog = await t.awaitTopic(t.name('x-changelog'));
      await commit(t, app.id, [[app.topic, [{ partitionIndex: 0, committedOffset: 1 }]]]);
      const stored = await watch(PART_SCHEMAS, app, { both: ourHash([app.topic, 2], [changelog, 2]) });
      const one = {
        instanceId: 'one',
        processId: 'A',
        clientTags: ['zone', 'row'].map((key) => ({ key, value: '1' })),
      };
      const a = app.thread('a', {
        ...one,
        rackId: 'north',
        userEndpoint: { host: 'app.example', port: 65_535 },
      });
      const [b, again] = [app.thread('b'), app.thread('again', one)];
      await a.join();
      assert.equal(await stored(), '-classic member topology epoch target assignmentEpoch current');
      await a.beat();
      assert.equal(await stored(), '');
      await b.join();
      assert.equal(await stored(), 'member epoch target target assignmentEpoch current');
      await app.settle(b, a);
      assert.equal(await stored(), 'current current current current');
      await a.leave(-2);
      await again.join();
      assert.equal(await stored(), 'current -current -target -member member target current member current');
      await again.leave();
      await b.leave();
      assert.equal(
        await stored(),
        '-current -target -member epoch -current -target -member epoch assignmentEpoch',
      );
      await t.call(DeleteGroups, 2, { groupsNames: [app.id] });
      // The first tombstone is that of the offset.
      assert.equal(await stored(), '-classic -assignmentEpoch -epoch -topology');
    },
    // The hash of a topic covers the racks of its replicas.
    { needs: 'no rack' },
  ),
];
