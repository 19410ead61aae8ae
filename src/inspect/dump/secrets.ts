/**
 * Hides the secrets in the metadata log: SCRAM credentials, the ids of delegation tokens, and configs such as
 * passwords, keys and JAAS entries. A metadata record is recognized by its bytes, so its secrets stay hidden
 * even if the file has been renamed or another decoder is selected.
 */
import { redactSettingValue } from '../../config/broker-config.ts';
import { stripListenerPrefix } from '../../config/broker-settings.ts';
import { ResourceType } from '../../metadata/image.ts';
import { METADATA_FRAME_VERSION } from '../../metadata/records.ts';
import { type Decoder, INTERNAL_TOPIC_DECODERS } from './decoders.ts';
import type { TreeObject } from './tree.ts';

/** The text that replaces a secret. Kafka logs a password in the same way. */
export const HIDDEN = '[hidden]';

/**
 * The config resource types other than a broker. Any type that is not listed is treated as a broker, because damage may
 * have changed the type of a broker's record.
 */
const NON_BROKER_RESOURCES: readonly unknown[] = [
  ResourceType.TOPIC,
  ResourceType.CLIENT_METRICS,
  ResourceType.GROUP,
];
const SECRET_NAME = /password|passphrase|secret|jaas|credential|keystore\.key/i;
const SECRET_FIELDS = new Map([
  ['USER_SCRAM_CREDENTIAL_RECORD', ['salt', 'storedKey', 'serverKey']],
  ['DELEGATION_TOKEN_RECORD', ['tokenId']],
  ['REMOVE_DELEGATION_TOKEN_RECORD', ['tokenId']],
]);

const decodeMetadata = INTERNAL_TOPIC_DECODERS.__cluster_metadata;

/**
 * Returns the value to show for a ConfigRecord. A broker's config is hidden if DescribeConfigs would hide it.
 * That includes any config of unknown type, which could be a plugin's password.
 */
function displayedConfigValue({ resourceType, name, value }: TreeObject): TreeObject[string] {
  if (typeof name !== 'string' || typeof value !== 'string') return null;
  if (NON_BROKER_RESOURCES.includes(resourceType)) return SECRET_NAME.test(name) ? HIDDEN : value;
  return redactSettingValue(stripListenerPrefix(name), value) ?? HIDDEN;
}

/**
 * Returns a copy of a decoded metadata record with its secrets hidden, or undefined if the record has no
 * secret.
 */
function withoutSecrets(record: TreeObject): TreeObject | undefined {
  const data = record.data as TreeObject;
  if (record.type === 'CONFIG_RECORD') {
    const value = displayedConfigValue(data);
    return value === data.value ? undefined : { ...record, data: { ...data, value } };
  }
  const hidden = SECRET_FIELDS.get(record.type as string)?.map((field): [string, string] => [field, HIDDEN]);
  return hidden && { ...record, data: { ...data, ...Object.fromEntries(hidden) } };
}

/**
 * Wraps a decoder so that it hides secrets. In a file that is known to hold metadata, a record that does not
 * decode is also hidden, because it could hold a secret.
 */
export function withSecretsHidden(decoder: Decoder, isMetadataFile: boolean): Decoder {
  const isDecoded = decoder === decodeMetadata;
  const holdsMetadata = isMetadataFile || isDecoded;
  return (record) => {
    const contents = decoder(record);
    const hasFrame = record.key === null && record.value?.[0] === METADATA_FRAME_VERSION;
    if (!holdsMetadata && !hasFrame) return contents;

    const metadata = isDecoded ? contents : decodeMetadata(record);
    if ('placeholder' in metadata) {
      if (!holdsMetadata) return contents;
    } else {
      const value = withoutSecrets(metadata.value as TreeObject);
      if (!value) return contents;
      if (isDecoded) return { key: null, value };
    }
    return 'placeholder' in contents
      ? { ...contents, isHidden: true }
      : { key: null, value: Buffer.from(HIDDEN) };
  };
}
