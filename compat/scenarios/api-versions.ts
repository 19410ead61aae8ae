import { type ApiVersion, ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { rangeOf } from '../harness/target.ts';
import { pinCases, UNKNOWN_ID } from './support/requests.ts';

const SOFTWARE = { clientSoftwareName: 'compat', clientSoftwareVersion: '1.0' };

/** Every request that a default Kafka advertises, by API key, with its range of versions. */
// prettier-ignore
const RANGES = {
  0: '0-13', 1: '4-18', 2: '1-11', 3: '0-13', 8: '2-10', 9: '1-10', 10: '0-6', 11: '0-9',
  12: '0-4', 13: '0-5', 14: '0-5', 15: '0-6', 16: '0-5', 17: '0-1', 18: '0-5', 19: '2-7',
  20: '1-6', 21: '0-2', 22: '0-5', 23: '2-4', 24: '0-5', 25: '0-4', 26: '0-5', 27: '1-2',
  28: '0-6', 29: '1-3', 30: '1-3', 31: '1-3', 32: '1-4', 33: '0-2', 34: '1-2', 35: '1-5',
  36: '0-2', 37: '0-3', 38: '1-3', 39: '1-2', 40: '1-2', 41: '1-3', 42: '0-3', 43: '0-2',
  44: '0-1', 45: '0-1', 46: '0-0', 47: '0-0', 48: '0-1', 49: '0-1', 50: '0-0', 51: '0-0',
  55: '0-2', 57: '0-2', 60: '0-2', 61: '0-0', 64: '0-0', 65: '0-0', 66: '0-2', 68: '0-1',
  69: '0-1', 74: '0-1', 75: '0-0', 76: '1-1', 77: '1-1', 78: '1-2', 79: '1-2', 80: '0-1',
  81: '0-0', 83: '0-0', 84: '0-0', 85: '0-1', 86: '0-0', 87: '0-1', 88: '0-1', 89: '0-1',
  90: '0-1', 91: '0-0', 92: '0-0', 93: '0-0', 94: '0-0',
};

/** Every feature of a default Kafka, with its supported range and its finalized level. Level 0 is not listed as finalized. */
const FEATURES: Readonly<Record<string, readonly [min: number, max: number, level: number]>> = {
  'eligible.leader.replicas.version': [0, 1, 1],
  'group.version': [0, 1, 1],
  'kraft.version': [0, 1, 0],
  'metadata.version': [7, 33, 33],
  'share.version': [0, 2, 2],
  'streams.version': [0, 1, 1],
  'transaction.version': [0, 2, 2],
};

function rangesIn(apiKeys: readonly ApiVersion[]): Record<string, string> {
  return Object.fromEntries(
    apiKeys.map(({ apiKey, minVersion, maxVersion }) => [apiKey, `${minVersion}-${maxVersion}`]),
  );
}

export default [
  scenario("every version lists Kafka's ranges, under a header with no tags", async (t) => {
    await t.eachVersion(ApiVersions, async (version) => {
      const { errorCode, apiKeys } = await t.call(ApiVersions, version, SOFTWARE);
      // Somebody else's broker may advertise what it likes, but it must say the same in every version.
      const expected = t.isOutside ? rangesIn(t.target.apis) : RANGES;
      assert.deepEqual([errorCode, rangesIn(apiKeys)], [0, expected]);
    });
  }),

  scenario('features are named from v3, and those that can be off are supported from v4', async (t) => {
    await t.eachVersion([ApiVersions, 3], async (version) => {
      const { supportedFeatures, finalizedFeatures, finalizedFeaturesEpoch } = await t.call(
        ApiVersions,
        version,
        SOFTWARE,
      );
      const features = Object.entries(FEATURES);
      assert.deepEqual(
        Object.fromEntries(
          supportedFeatures.map(({ name, minVersion, maxVersion }) => [name, [minVersion, maxVersion]]),
        ),
        Object.fromEntries(
          features.flatMap(([name, [min, max]]) => (min > 0 || version >= 4 ? [[name, [min, max]]] : [])),
        ),
      );
      assert.deepEqual(
        Object.fromEntries(finalizedFeatures.map(({ name, maxVersionLevel }) => [name, maxVersionLevel])),
        Object.fromEntries(features.flatMap(([name, [, , level]]) => (level > 0 ? [[name, level]] : []))),
      );
      assert.ok(finalizedFeaturesEpoch > 0n);
    });
  }),

  scenario(
    'an unknown version gets a v0 reply with 35 and its own range, and the socket stays',
    async (t) => {
      for (const version of [6, 99, -1]) {
        const frame = t.main.frame(ApiVersions, 3, SOFTWARE);
        frame.writeInt16BE(version, 6);
        t.main.write(frame);
        const { errorCode, apiKeys } = await t.main.replyTo(frame, ApiVersions, 0);
        assert.deepEqual([errorCode, apiKeys], [35, [rangeOf(t.target.apis, ApiVersions)]]);
      }
      assert.equal((await t.call(ApiVersions, 3, SOFTWARE)).errorCode, 0);
    },
  ),

  scenario('v5 may name the cluster and the node: a wrong one gives 129, one alone 42', async (t) => {
    const { clusterId, nodeId } = t.target;
    await pinCases<{ clusterId?: string | null; nodeId?: number }, number>(
      {
        both: [{ clusterId, nodeId }, 0],
        'another cluster': [{ clusterId: UNKNOWN_ID, nodeId }, 129],
        'another node': [{ clusterId, nodeId: nodeId + 1 }, 129],
        'the cluster alone': [{ clusterId }, 42],
        'the node alone': [{ nodeId }, 42],
      },
      async (names) => (await t.connect().call(ApiVersions, 5, { ...SOFTWARE, ...names })).errorCode,
    );
  }),

  scenario('a software name or version outside letters, digits, dots and dashes gives 42', async (t) => {
    await pinCases<Partial<typeof SOFTWARE>, number>(
      {
        'dots and dashes inside': [{ clientSoftwareName: 'a.b-c' }, 0],
        'one letter': [{ clientSoftwareName: 'a' }, 0],
        'empty name': [{ clientSoftwareName: '' }, 42],
        'empty version': [{ clientSoftwareVersion: '' }, 42],
        'a space': [{ clientSoftwareName: 'a b' }, 42],
        'an underscore': [{ clientSoftwareName: 'a_b' }, 42],
        'a dash at the end': [{ clientSoftwareVersion: '1-' }, 42],
      },
      async (software) => (await t.call(ApiVersions, 3, { ...SOFTWARE, ...software })).errorCode,
    );
  }),
];
