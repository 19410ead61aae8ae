import { expect, test } from 'vitest';
import { Switchboard } from '../../src/cluster/switchboard.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';

test('a call to a node that goes down fails, and says why', async () => {
  const switchboard = new Switchboard();
  switchboard.addNode(2, () => new Promise(() => {}));
  const call = switchboard.channel(1, 2).call(Metadata, {});
  switchboard.removeNode(2);
  await expect(call).rejects.toThrow('The connection to node 2 was lost.');
});
