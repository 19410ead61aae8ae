import { expect, test } from 'vitest';
import { brokerDefinitions, isBrokerSetting } from '../../src/config/broker-settings.ts';
import { BROKER_LINES } from '../../src/config/documentation/broker.ts';
import { GROUP_LINES } from '../../src/config/documentation/group.ts';
import {
  brokerSettingLine,
  groupSettingLine,
  NO_EFFECT,
  topicSettingLine,
} from '../../src/config/documentation/index.ts';
import { SECURITY_LINES } from '../../src/config/documentation/security.ts';
import { TOPIC_LINES } from '../../src/config/documentation/topic.ts';
import { GROUP_SETTINGS } from '../../src/config/tables/group.ts';
import { BROKER_SYNONYMS, TOPIC_SETTINGS } from '../../src/config/tables/topic.ts';
import { ResourceType } from '../../src/metadata/image.ts';
import { DescribeConfigs } from '../../src/protocol/messages/describe-configs.ts';
import { brokerOn } from '../support/broker.ts';

test('every setting that takes effect has a line in src/config/documentation', () => {
  expect([
    ...brokerDefinitions()
      .map(([name]) => name)
      .filter((name) => !brokerSettingLine(name)),
    ...Object.keys(TOPIC_SETTINGS).filter((name) => !topicSettingLine(name)),
    ...Object.keys(GROUP_SETTINGS).filter((name) => !groupSettingLine(name)),
  ]).toEqual([]);
});

test('of the topic and group settings that no broker setting stands behind, only these have no line', () => {
  expect([
    ...Object.keys(TOPIC_SETTINGS).filter((name) => !BROKER_SYNONYMS[name] && !TOPIC_LINES[name]),
    ...Object.keys(GROUP_SETTINGS).filter((name) => !isBrokerSetting(`group.${name}`) && !GROUP_LINES[name]),
  ]).toEqual([
    'internal.segment.bytes',
    'remote.log.copy.disable',
    'remote.log.delete.on.disable',
    'remote.storage.enable',
  ]);
});

test('every line belongs to a setting', () => {
  expect([
    ...Object.keys({ ...BROKER_LINES, ...SECURITY_LINES }).filter((name) => !isBrokerSetting(name)),
    ...Object.keys(TOPIC_LINES).filter((name) => !(name in TOPIC_SETTINGS)),
    ...Object.keys(GROUP_LINES).filter((name) => !(name in GROUP_SETTINGS)),
  ]).toEqual([]);
});

test.each([
  ['TOPIC', 'orders', 'retention.ms', TOPIC_LINES['retention.ms']],
  ['TOPIC', 'orders', 'preallocate', NO_EFFECT],
  [
    'BROKER',
    '1',
    'log.retention.ms',
    `The default of the topic setting retention.ms. ${TOPIC_LINES['retention.ms']}`,
  ],
  [
    'BROKER',
    '1',
    'group.consumer.min.session.timeout.ms',
    expect.stringMatching(/lowest .* consumer.session.timeout.ms/),
  ],
  ['BROKER', '1', 'num.io.threads', NO_EFFECT],
  ['GROUP', 'billing', 'consumer.session.timeout.ms', GROUP_LINES['consumer.session.timeout.ms']],
  ['CLIENT_METRICS', 'all', 'interval.ms', expect.stringContaining('pushes')],
])('DescribeConfigs of the %s %s explains %s only when asked to', async (type, resourceName, key, line) => {
  const { client } = await brokerOn({ topics: { orders: {} } });
  const resources = [{ resourceType: ResourceType[type], resourceName, configurationKeys: [key] }];
  const ask = async (includeDocumentation) =>
    (await client.call(DescribeConfigs, 4, { resources, includeDocumentation })).results[0].configs[0]
      .documentation;
  expect([await ask(true), await ask(false)]).toEqual([line, null]);
});
