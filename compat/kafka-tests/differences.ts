/** The two ways in which Ottla may fail an assertion of Kafka's tests, and the tests in which it does. */

export type Difference = 'wording' | 'order';

/** The wording is Ottla's own, and also names the fix. */
const WORDING: Difference[] = ['wording'];
/** Kafka fills the list from a hash table. */
const ORDER: Difference[] = ['order'];

/**
 * Each of these tests must show exactly its differences, and pass otherwise. Every other test must pass outright. An
 * entry also holds for the nested class that repeats its test with other settings.
 */
export const EXCEPTIONS: Readonly<Record<string, readonly Difference[]>> = {
  // The order of a group's members.
  'ConsumerGroupDescribeRequestTest.testConsumerGroupDescribeWithNewGroupCoordinator': ORDER,
  // The order of the groups.
  'ListGroupsRequestTest.testListGroupsWithNewConsumerGroupProtocol': ORDER,
  // The message where a protocol is off.
  'ConsumerGroupHeartbeatRequestTest.testConsumerGroupHeartbeatIsInaccessibleWhenDisabledByStaticConfig':
    WORDING,
  'ConsumerGroupHeartbeatRequestTest.testConsumerGroupHeartbeatIsInaccessibleWhenFeatureFlagNotEnabled':
    WORDING,
  'StreamsGroupHeartbeatRequestTest.testStreamsGroupHeartbeatIsInaccessibleWhenDisabledByFeatureConfig':
    WORDING,
  'StreamsGroupHeartbeatRequestTest.testStreamsGroupHeartbeatIsInaccessibleWhenDisabledByStaticGroupCoordinatorProtocolConfig':
    WORDING,
  'ShareGroupHeartbeatRequestTest.testShareGroupHeartbeatIsInAccessibleWhenConfigsDisabled': WORDING,
  'ShareGroupDescribeRequestTest.testShareGroupDescribeIsInAccessibleWhenConfigsDisabled': WORDING,
  // The message for an invalid request or setting.
  'StreamsGroupHeartbeatRequestTest.testEmptyStreamsGroupId': WORDING,
  'StreamsGroupHeartbeatRequestTest.testInvalidMemberEpoch': WORDING,
  'StreamsGroupHeartbeatRequestTest.testAlterStreamsAssignorNameGroupConfig': WORDING,
  'StreamsGroupTopologyDescriptionNoPluginRequestTest.testStreamsGroupTopologyDescriptionUpdateReturnsUnsupportedVersionWhenNoPluginConfigured':
    WORDING,
  'ConsumerGroupHeartbeatRequestTest.testEmptyConsumerGroupId': WORDING,
  'ConsumerProtocolMigrationTest.testOnlineMigrationWithNonEmptyUserDataInAssignment': WORDING,
  // The message for a group that does not exist.
  'DeleteGroupsRequestTest.testDeleteGroupsWithOldConsumerGroupProtocol': WORDING,
  'DescribeGroupsRequestTest.testDescribeGroupsWithOldConsumerGroupProtocol': WORDING,
};

/**
 * These tests cannot go on past a wording, because they repeat a request until its message is Kafka's. Each must fail
 * with this text, which it reaches only if every response had the right error code.
 */
export const STOPS: Readonly<Record<string, string>> = {
  'StreamsGroupHeartbeatRequestTest.testMemberJoiningAndExpiring':
    'Member should have been expired because of the timeout',
};

/** A value prints as `Name(field=value, list=[Name(...), ...], text='...')`. Error messages can hold quotes. */
const ERROR_MESSAGE = /((?:[eE]rrorMessage|statusDetail)=)(null|'.*?')(?=, \w+=|\))/g;
const HASHED_LIST = /\bmembers=\[|\bList\((?=ListedGroup\()/;

function withoutWording(printed: string): string {
  // A test may also compare the message alone.
  if (/^(null|[^()=[\]]+ [^[\]]+)$/.test(printed)) return '';
  return printed.replace(ERROR_MESSAGE, '$1');
}

function withSortedLists(printed: string): string {
  const opening = HASHED_LIST.exec(printed);
  if (!opening) return printed;
  const start = opening.index + opening[0].length;
  const items = [''];
  let position = start;
  for (let depth = 0; position < printed.length; position++) {
    const character = printed[position]!;
    if ('(['.includes(character)) depth++;
    if (')]'.includes(character) && --depth < 0) break;
    if (character === ',' && depth === 0) items.push('');
    else items.push(items.pop() + character);
  }
  const sorted = items.map((item) => item.trim()).sort();
  return printed.slice(0, start) + sorted.join(', ') + withSortedLists(printed.slice(position));
}

/** Returns what explains a failed comparison of two printed values, or nothing if they differ in any other way. */
export function explainMismatch(expected: string, actual: string, remark = ''): Difference[] {
  const isEqualAfter = (change: (printed: string) => string): boolean => change(expected) === change(actual);
  if (expected === actual) return [];
  // The test has searched an error's message for a phrase.
  if (expected === 'true' && remark.startsWith('Unexpected error message')) return WORDING;
  if (isEqualAfter(withoutWording)) return WORDING;
  if (isEqualAfter(withSortedLists)) return ORDER;
  return isEqualAfter((printed) => withSortedLists(withoutWording(printed))) ? [...ORDER, ...WORDING] : [];
}
