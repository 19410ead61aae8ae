import { type ApiVersion, ApiVersions } from '../../src/protocol/messages/api-versions.ts';
import { assert } from '../harness/assert.ts';
import { scenario } from '../harness/scenario.ts';
import { rangeOf } from '../harness/target.ts';
import { pinCases, UNKNOWN_ID } from './support/requests.ts';

const SOFTWARE = { clientSoftwareName: 'compat', clientSoftwareVersion: '1.0' };

/** The expected range of versions, by API key. */
const RANGES = {
  0: '0-13',
  1: '4-18',
  2: '1-11',
  3: '0-13',
  8: '2-10',
  9: '1-10',
  10: '0-6',
  11: '0-9',
  12: '0-4',
  13: '0-5',
  14: '0-5',
  15: '0-6',
  16: '0-5',
  18: '0-5',
  19: '2-7',
  20: '1-6',
  22: '0-5',
  23: '2-4',
  29: '1-3',
  32: '1-4',
  33: '0-2',
  34: '1-2',
  35: '1-5',
  37: '0-3',
  38: '1-3',
  39: '1-2',
  40: '1-2',
  41: '1-3',
  42: '0-3',
  44: '0-1',
  46: '0-0',
  55: '0-2',
  57: '0-2',
  60: '0-2',
  64: '0-0',
  74: '0-1',
  75: '0-0',
  78: '1-2',
  79: '1-2',
  80: '0-1',
  81: '0-0',
  88: '0-1',
  89: '0-1',
  93: '0-0',
  94: '0-0',
};

function rangesIn(apiKeys: readonly ApiVersion[]): Record<string, string> {
  const known = apiKeys.filter(({ apiKey }) => apiKey in RANGES);
  return Object.fromEntries(
    known.map(({ apiKey, minVersion, maxVersion }) => [apiKey, `${minVersion}-${maxVersion}`]),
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
      const levels = ['group.version', 'transaction.version'].map((feature) => [
        supportedFeatures.find(({ name }) => name === feature)?.maxVersion,
        finalizedFeatures.find(({ name }) => name === feature)?.maxVersionLevel,
      ]);
      assert.deepEqual(
        levels,
        [1, 2].map((level) => [version >= 4 ? level : undefined, level]),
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
