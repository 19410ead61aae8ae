import { Heartbeat } from '../../../src/protocol/messages/heartbeat.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';
import { awaitGroup, gather, pair } from './members.ts';

export default [
  scenario(
    'every version gives 27 while preparing, 22 for another generation and 25 to a stranger',
    async (t) => {
      const [a, b] = pair(t);
      async function expectCodes(own: number): Promise<void> {
        await t.eachVersion(Heartbeat, async (version) => {
          const codes = [
            await a.heartbeat({}, version),
            await a.heartbeat({ generationId: 0 }, version),
            await a.heartbeat({ generationId: 2 }, version),
            await a.heartbeat({ memberId: 'stranger', generationId: 0 }, version),
            await a.heartbeat({ memberId: '' }, version),
            await a.heartbeat({ groupId: t.name('unknown') }, version),
            await a.heartbeat({ groupId: '' }, version),
          ];
          assert.deepEqual(codes, [own, 22, 22, 25, 25, 25, 24]);
        });
      }
      await gather(t, a);
      await expectCodes(0);
      await a.sync([a]);
      await expectCodes(0);
      const joining = b.join();
      await awaitGroup(t, a.groupId, 'PreparingRebalance', 2);
      await expectCodes(27);
      await Promise.all([a.join(), joining]);
    },
  ),
];
