import { expect, test } from 'vitest';
import { metadataRecord } from '../../src/metadata/records.ts';
import { ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { UpdateFeatures } from '../../src/protocol/messages/update-features.ts';
import { brokerOn } from '../support/broker.ts';
import { clusterOf, level } from '../support/directories.ts';
import { copyOf } from '../support/fixtures.ts';

async function featuresOf(client) {
  const reply = await client.call(ApiVersions, 4, { clientSoftwareName: 'a', clientSoftwareVersion: '1' });
  const levels = Object.fromEntries(
    reply.finalizedFeatures.map(({ name, maxVersionLevel }) => [name, maxVersionLevel]),
  );
  return { levels, epoch: reply.finalizedFeaturesEpoch };
}

async function update(client, levels) {
  const featureUpdates = Object.entries(levels).map(([feature, maxVersionLevel]) => ({
    feature,
    maxVersionLevel,
  }));
  return (await client.call(UpdateFeatures, 2, { featureUpdates })).errorCode;
}

test('a directory of Kafka 3.9 keeps its levels until they are upgraded, all or none', async () => {
  const { client, disk, root } = await brokerOn({ disk: clusterOf([level(21)]) });
  const wanted = { 'metadata.version': 25, 'group.version': 1, 'transaction.version': 2 };
  expect(await update(client, { ...wanted, 'share.version': 3 })).toBe(95);
  const before = await featuresOf(client);
  expect(before.levels).toEqual({ 'metadata.version': 21 });

  expect(await update(client, { ...wanted, 'share.version': 0, 'streams.version': 0 })).toBe(0);
  const after = await featuresOf(client);
  // From the metadata version of 4.0 on, the levels of 4.4 are announced, except for features that were turned off.
  const announced = { ...wanted, 'metadata.version': 33, 'eligible.leader.replicas.version': 1 };
  expect([after.levels, after.epoch > before.epoch]).toEqual([announced, true]);
  const { client: later } = await brokerOn({ disk: copyOf(disk, root) });
  expect((await featuresOf(later)).levels).toEqual(announced);
});

test('a feature that Kafka finalized and Ottla lacks is not named to clients', async () => {
  const unknown = metadataRecord('FeatureLevelRecord', { name: 'later.version', featureLevel: 1 });
  const { client } = await brokerOn({ disk: clusterOf([level(21), unknown]) });
  expect((await featuresOf(client)).levels).toEqual({ 'metadata.version': 21 });
});
