/** Broker settings that cannot matter to a broker without TLS, SASL or an authorizer. Nothing is changed. */
import { ResourceType } from '../../../src/metadata/image.ts';
import { IncrementalAlterConfigs } from '../../../src/protocol/messages/incremental-alter-configs.ts';
import { assert } from '../../harness/assert.ts';
import { scenario } from '../../harness/scenario.ts';

/** Each row has a setting, its value, and the error codes for one broker and for the cluster's default. */
const CASES = [
  ['sasl.kerberos.min.time.before.relogin', '5', 0, 42],
  ['sasl.kerberos.min.time.before.relogin', 'soon', 42, 42],
  ['sasl.login.refresh.window.factor', '0.7', 0, 42],
  ['sasl.login.retry.backoff.ms', '5', 42, 42],
  ['sasl.enabled.mechanisms', 'PLAIN', 0, 42],
  ['ssl.client.auth', 'required', 0, 42],
  ['ssl.keystore.type', 'PKCS12', 42, 42],
  ['listener.name.other.ssl.keystore.type', 'PKCS12', 0, 42],
  ['listener.name.other.plain.sasl.jaas.config', 'x', 0, 42],
  ['listener.name.other.max.connections', '5', 0, 0],
  ['listener.name.other.max.connections', 'few', 42, 42],
  ['listener.name.plaintext.num.network.threads', '3', 0, 0],
  ['super.users', 'User:admin', 0, 0],
  ['metric.reporters', '', 0, 0],
  ['metric.reporters', 'no.such.Reporter', 42, 42],
  ['principal.builder.class', 'no.such.Builder', 42, 42],
  ['config.providers', 'file', 0, 0],
  ['cordoned.log.dirs', '', 0, 42],
] as const;

export default [
  scenario(
    'security and listener settings that nothing uses are accepted, and most only for one broker',
    async (t) => {
      for (const [name, value, ...expected] of CASES) {
        const codes = [];
        for (const resourceName of [String(t.target.nodeId), '']) {
          const resources = [{ resourceType: ResourceType.BROKER, resourceName, configs: [{ name, value }] }];
          const { responses } = await t.call(IncrementalAlterConfigs, 1, { resources, validateOnly: true });
          codes.push(responses[0]?.errorCode);
        }
        assert.deepEqual([name, value, ...codes], [name, value, ...expected]);
      }
    },
    { ownBroker: 'it names the broker' },
  ),
];
