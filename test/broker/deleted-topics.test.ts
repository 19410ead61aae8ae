import { expect, test } from 'vitest';
import { DeleteTopics } from '../../src/protocol/messages/delete-topics.ts';
import { Metadata } from '../../src/protocol/messages/metadata.ts';
import { brokerOn } from '../support/broker.ts';

test('the Metadata that creates a deleted topic again gives 3', async () => {
  const { client } = await brokerOn({ strict: false, topics: { t: {} } });
  await client.call(DeleteTopics, 5, { topicNames: ['t'] });
  const { topics } = await client.call(Metadata, 12, {
    topics: [{ name: 't' }],
    allowAutoTopicCreation: true,
  });
  expect(topics[0].errorCode).toBe(3);
});
