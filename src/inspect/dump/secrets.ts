/**
 * Hides the secrets that the metadata log holds: SCRAM credentials, the ids of delegation tokens, and settings such as
 * passwords, keys and JAAS entries. Such a record is known by its bytes, so that neither a copy under another name nor
 * another decoder shows it.
 */
import { shownText } from '../../config/broker-config.ts';
import { withoutListener } from '../../config/broker-settings.ts';
import { type Decoder, METADATA_FRAME_VERSION, STORED_DECODERS } from './decoders.ts';
import type { Branch } from './tree.ts';

/** As Kafka logs a password. */
export const HIDDEN = '[hidden]';

/** Topics, client metrics and groups. Any other type is a broker's, or may have been before it was damaged. */
const OTHER_RESOURCES: readonly unknown[] = [2, 16, 32];
const SECRET_NAME = /password|passphrase|secret|jaas|credential|keystore\.key/i;
const SECRET_FIELDS = new Map([
  ['USER_SCRAM_CREDENTIAL_RECORD', ['salt', 'storedKey', 'serverKey']],
  ['DELEGATION_TOKEN_RECORD', ['tokenId']],
  ['REMOVE_DELEGATION_TOKEN_RECORD', ['tokenId']],
]);

const decodeMetadata = STORED_DECODERS.__cluster_metadata;

/** A broker's setting is shown as DescribeConfigs shows it, which takes one of unknown type for a plugin's password. */
function shownSetting({ resourceType, name, value }: Branch): Branch[string] {
  if (typeof name !== 'string' || typeof value !== 'string') return null;
  if (OTHER_RESOURCES.includes(resourceType)) return SECRET_NAME.test(name) ? HIDDEN : value;
  return shownText(withoutListener(name), value) ?? HIDDEN;
}

/** Undefined if the record has no secret. */
function withoutSecrets(record: Branch): Branch | undefined {
  const data = record.data as Branch;
  if (record.type === 'CONFIG_RECORD') {
    const value = shownSetting(data);
    return value === data.value ? undefined : { ...record, data: { ...data, value } };
  }
  const hidden = SECRET_FIELDS.get(record.type as string)?.map((field): [string, string] => [field, HIDDEN]);
  return hidden && { ...record, data: { ...data, ...Object.fromEntries(hidden) } };
}

/** In a file that is known to hold metadata, a record that does not decode is hidden too, since it may be anything. */
export function hidingSecrets(decoder: Decoder, isMetadataFile: boolean): Decoder {
  const isDecoded = decoder === decodeMetadata;
  const holdsMetadata = isMetadataFile || isDecoded;
  return (record) => {
    const contents = decoder(record);
    const hasFrame = record.key === null && record.value?.[0] === METADATA_FRAME_VERSION;
    if (!holdsMetadata && !hasFrame) return contents;

    const metadata = isDecoded ? contents : decodeMetadata(record);
    if ('excuse' in metadata) {
      if (!holdsMetadata) return contents;
    } else {
      const value = withoutSecrets(metadata.value as Branch);
      if (!value) return contents;
      if (isDecoded) return { key: null, value };
    }
    return 'excuse' in contents ? { ...contents, isHidden: true } : { key: null, value: Buffer.from(HIDDEN) };
  };
}
