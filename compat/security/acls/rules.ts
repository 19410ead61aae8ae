/** The ACL requests, and how rules decide. */
import assert from 'node:assert/strict';
import { CreateAcls } from '../../../src/protocol/messages/create-acls.ts';
import { DeleteAcls, type DeleteAclsFilter } from '../../../src/protocol/messages/delete-acls.ts';
import { DescribeAcls } from '../../../src/protocol/messages/describe-acls.ts';
import { DescribeTransactions } from '../../../src/protocol/messages/describe-transactions.ts';
import { InitProducerId } from '../../../src/protocol/messages/init-producer-id.ts';
import { Metadata } from '../../../src/protocol/messages/metadata.ts';
import { Operation } from '../../../src/security/operations.ts';
import type { Connection } from '../../harness/connection.ts';
import { type Scenario, versionsOf } from '../../harness/scenario.ts';
import { clientHostOf, flipped } from './client-host.ts';
import {
  ANY_RULE,
  awaitRules,
  codesIn,
  creationOf,
  DENY,
  PREFIXED,
  type Rule,
  setRules,
  withUsers,
} from './setup.ts';

/** Returns the operations that Metadata says a user may perform on a topic. */
async function operationsOn(connection: Connection, name: string): Promise<string[]> {
  const request = {
    topics: [{ name }],
    allowAutoTopicCreation: false,
    includeTopicAuthorizedOperations: true,
  };
  const [topic] = (await connection.call(Metadata, 12, request)).topics;
  if (topic?.errorCode === 29) return [];
  return Object.entries(Operation).flatMap(([operation, bit]) =>
    topic!.topicAuthorizedOperations & (1 << bit) ? operation : [],
  );
}

export const RULE_SCENARIOS: Scenario[] = [
  withUsers(
    'Read, Write, Delete and Alter imply Describe, and AlterConfigs implies DescribeConfigs',
    async (t, newUser) => {
      const { name } = await t.createTopic();
      for (const operation of ['READ', 'WRITE', 'DELETE', 'ALTER'] as const) {
        const { connection } = await newUser(operation, [operation, 'TOPIC', name]);
        assert.deepEqual(await operationsOn(connection, name), [operation, 'DESCRIBE']);
      }
      const creator = await newUser('creator', ['CREATE', 'TOPIC', name], ['ALTER_CONFIGS', 'TOPIC', name]);
      assert.deepEqual(await operationsOn(creator.connection, name), []);
      const tuner = await newUser('tuner', ['DESCRIBE', 'TOPIC', name], ['ALTER_CONFIGS', 'TOPIC', name]);
      assert.deepEqual(await operationsOn(tuner.connection, name), [
        'DESCRIBE',
        'DESCRIBE_CONFIGS',
        'ALTER_CONFIGS',
      ]);
    },
  ),

  withUsers(
    'Deny wins over any Allow, whichever is the more exact, and implies nothing',
    async (t, newUser) => {
      const name = t.name('orders');
      const cases: [Rule, Rule, string[]][] = [
        [['READ', 'TOPIC', name], ['READ', 'TOPIC', '*', DENY], ['DESCRIBE']],
        [['READ', 'TOPIC', '*'], ['READ', 'TOPIC', name, DENY], ['DESCRIBE']],
        [['READ', 'TOPIC', name], ['ALL', 'TOPIC', t.name('ord'), { ...DENY, ...PREFIXED }], []],
        [['ALL', 'TOPIC', name, PREFIXED], ['DESCRIBE', 'TOPIC', name, DENY], []],
        [
          ['READ', 'TOPIC', t.name('o'), PREFIXED],
          ['READ', 'TOPIC', t.name('ord'), DENY],
          ['READ', 'DESCRIBE'],
        ],
        [
          ['READ', 'TOPIC', name],
          ['READ', 'TOPIC', '*', { ...DENY, ...PREFIXED }],
          ['READ', 'DESCRIBE'],
        ],
        [
          ['READ', 'TOPIC', name],
          ['READ', 'GROUP', name, DENY],
          ['READ', 'DESCRIBE'],
        ],
      ];
      for (const [index, [allow, deny, expected]] of cases.entries()) {
        const { connection } = await newUser(`case ${index}`, allow, deny);
        assert.deepEqual(await operationsOn(connection, name), expected, `case ${index}`);
      }
    },
  ),

  withUsers('a rule holds for its host or range of hosts, and User:* for every user', async (t, newUser) => {
    const name = t.name('orders');
    const own = await clientHostOf(t);
    const cases: [label: string, host: string, holds: boolean][] = [
      ['its address', own, true],
      ['a neighbour', flipped(own, 3), false],
      ['a name', 'localhost', false],
      ['its /8', `${own.split('.')[0]}.0.0.0/8`, true],
      ['its /32', `${own}/32`, true],
      ['its /30, named by a neighbour', `${flipped(own, 2)}/30`, true],
      ['the next /31', `${flipped(own, 3)}/31`, false],
      ['all of IPv4', '0.0.0.0/0', true],
      ['all of IPv6', '::/0', false],
    ];
    for (const [label, host, holds] of cases) {
      const { connection } = await newUser(label, ['DESCRIBE', 'TOPIC', name, { host }]);
      assert.deepEqual(await operationsOn(connection, name), holds ? ['DESCRIBE'] : [], host);
    }
    for (const host of ['10.0.0.0/33', '10.0.0/8', 'localhost/8', '::1/129', '10.0.0.0/']) {
      const creations = [creationOf('User:nobody', ['READ', 'TOPIC', name, { host }])];
      assert.deepEqual(codesIn(await t.call(CreateAcls, 3, { creations })), [42], host);
    }
    // On a transactional id, which no other scenario's listing shows.
    await setRules(t, 'User:*', [['DESCRIBE', 'TRANSACTIONAL_ID', name]]);
    const { connection } = await newUser('anyone');
    assert.ok(
      !codesIn(
        await connection.call(DescribeTransactions, 0, { transactionalIds: [name] }, { unrecorded: true }),
      ).includes(53),
    );
  }),

  withUsers(
    'a filter of type ANY compares names exactly, and MATCH also finds wildcard and prefix rules',
    async (t, newUser) => {
      const name = t.name('orders');
      const { principal } = await newUser(
        'owner',
        ['READ', 'TOPIC', name],
        ['WRITE', 'TOPIC', name, DENY],
        ['READ', 'TOPIC', name, PREFIXED],
        ['READ', 'TOPIC', t.name('ord'), PREFIXED],
        ['READ', 'TOPIC', '*'],
        ['READ', 'TOPIC', t.name('ord')],
        ['READ', 'GROUP', name, { host: '10.0.0.1' }],
      );
      const own = { ...ANY_RULE, principalFilter: principal };
      const topic = { ...own, resourceTypeFilter: 2, resourceNameFilter: name };
      const counts: [DeleteAclsFilter, number][] = [
        [own, 7],
        [topic, 3],
        [{ ...topic, patternTypeFilter: 2 }, 5],
        [{ ...topic, patternTypeFilter: 3 }, 2],
        [{ ...topic, patternTypeFilter: 4 }, 1],
        [{ ...own, resourceNameFilter: '*' }, 1],
        [{ ...own, patternTypeFilter: 2 }, 7],
        [{ ...own, hostFilter: '*' }, 6],
        [{ ...own, permissionType: 2 }, 1],
        [{ ...own, operation: Operation.DESCRIBE }, 0],
        [{ ...own, operation: Operation.ALL }, 0],
        [{ ...own, resourceNameFilter: '' }, 0],
        [{ ...own, patternTypeFilter: 99 }, 0],
      ];
      for (const version of versionsOf(DescribeAcls)) {
        for (const [filter, count] of counts) {
          const { resources } = await t.call(DescribeAcls, version, filter);
          assert.equal(resources.flatMap(({ acls }) => acls).length, count, JSON.stringify(filter));
        }
      }
      const { filterResults } = await t.call(DeleteAcls, 3, {
        filters: [{ ...topic, patternTypeFilter: 2 }, topic, { ...own, operation: 99 }],
      });
      assert.deepEqual(
        filterResults.map(({ errorCode, matchingAcls }) => [errorCode, matchingAcls.length]),
        [
          [0, 5],
          [0, 3],
          [42, 0],
        ],
      );
      await awaitRules(t, principal, 2);
    },
  ),

  withUsers(
    'every version makes a rule once, however often it is asked, and deletes it',
    async (t, newUser) => {
      const { principal } = await newUser('owner');
      const rules = [
        creationOf(principal, ['TWO_PHASE_COMMIT', 'TRANSACTIONAL_ID', 'é']),
        creationOf(principal, ['CREATE_TOKENS', 'USER', 'User:x']),
      ];
      for (const version of versionsOf(CreateAcls)) {
        for (const creations of [[...rules, ...rules], rules, []])
          assert.deepEqual(codesIn(await t.call(CreateAcls, version, { creations })), []);
        await awaitRules(t, principal, 2);
        const { filterResults } = await t.call(DeleteAcls, version, {
          filters: [{ ...ANY_RULE, principalFilter: principal }],
        });
        assert.equal(filterResults[0]?.matchingAcls.length, 2);
        await awaitRules(t, principal, 0);
      }
    },
  ),

  withUsers('a bad rule fails alone, but one with a filter’s code fails them all', async (t) => {
    const good = creationOf('User:nobody', ['READ', 'TOPIC', t.name('orders')]);
    const alone = [
      { resourceName: '' },
      { resourceType: 4 },
      { principal: 'alice' },
      { host: '' },
      { resourceType: 99 },
      { resourcePatternType: 99 },
      { operation: 99 },
      { permissionType: -1 },
    ];
    const all = [
      { resourceType: 1 },
      { resourcePatternType: 1 },
      { resourcePatternType: 2 },
      { operation: 1 },
      { permissionType: 1 },
    ];
    for (const fault of [...alone, ...all]) {
      const { results } = await t.call(CreateAcls, 3, { creations: [{ ...good, ...fault }, good] });
      assert.deepEqual(
        results.map(({ errorCode }) => errorCode),
        alone.includes(fault) ? [42, 0] : [-1, -1],
        JSON.stringify(fault),
      );
    }
  }),

  withUsers('an idempotent producer needs Write on some topic that no Deny covers', async (t, newUser) => {
    const name = t.name('orders');
    const cases: [Rule[], number][] = [
      [
        [
          ['READ', 'TOPIC', name],
          ['WRITE', 'GROUP', name],
        ],
        31,
      ],
      [[['ALL', 'TOPIC', name, PREFIXED]], 0],
      [
        [
          ['WRITE', 'TOPIC', '*'],
          ['WRITE', 'TOPIC', name, DENY],
        ],
        0,
      ],
      [
        [
          ['WRITE', 'TOPIC', name],
          ['WRITE', 'TOPIC', name, DENY],
        ],
        31,
      ],
      [
        [
          ['WRITE', 'TOPIC', name, PREFIXED],
          ['WRITE', 'TOPIC', name, DENY],
        ],
        0,
      ],
      [
        [
          ['WRITE', 'TOPIC', name, PREFIXED],
          ['ALL', 'TOPIC', t.name('o'), { ...DENY, ...PREFIXED }],
        ],
        31,
      ],
      [
        [
          ['WRITE', 'TOPIC', name],
          ['WRITE', 'TOPIC', '*', DENY],
        ],
        31,
      ],
      [[['WRITE', 'TOPIC', name, { host: '10.0.0.1' }]], 31],
    ];
    for (const [index, [rules, expected]] of cases.entries()) {
      const { connection } = await newUser(`case ${index}`, ...rules);
      assert.equal(
        (await connection.call(InitProducerId, 4, { transactionalId: null })).errorCode,
        expected,
        `case ${index}`,
      );
    }
  }),
];
