import { badSetting } from '../../config/errors.ts';
import { quote } from '../../host/wording.ts';
import type { DumpFlags } from './flags.ts';
import {
  type Decoder,
  plainDecoder,
  SCALAR_DECODERS,
  type ScalarDecoder,
  INTERNAL_TOPIC_DECODERS,
} from './decoders.ts';

export interface DumpOptions {
  readonly paths: readonly string[];
  /** True with `--files`. The dump then prints nothing that kafka-dump-log.sh would not print. */
  readonly matchesKafkaTool: boolean;
  readonly json: boolean;
  readonly showsRecords: boolean;
  readonly showsContents: boolean;
  readonly showsSecrets: boolean;
  readonly skipsRecordMetadata: boolean;
  /** The decoder that the flags select, or undefined if they select none. */
  readonly decoder: Decoder | undefined;
  readonly maxBytes: number | undefined;
  readonly maxMessageBytes: number;
  readonly indexMode: 'print' | 'verify' | 'sanity';
}

const DEFAULT_MAX_MESSAGE_BYTES = 5 * 1024 * 1024;

function scalarDecoder(flag: string, className: string | true | undefined): ScalarDecoder | undefined {
  if (typeof className !== 'string') return undefined;
  const name = className.replace(/^(org\.apache\.kafka\.tools\.api|kafka\.serializer)\./, '');
  if (SCALAR_DECODERS.has(name)) return SCALAR_DECODERS.get(name);
  throw badSetting(
    `${flag} cannot load ${quote(className)} without a JVM; use one of ${[...SCALAR_DECODERS.keys()].join(', ')}, or decode the output of --json.`,
  );
}

/**
 * Returns the decoder that the flags select. If they select several, the order of precedence is that of
 * kafka-dump-log.sh.
 */
function namedDecoder(flags: DumpFlags): Decoder | undefined {
  if (flags.offsetsDecoder) return INTERNAL_TOPIC_DECODERS.__consumer_offsets;
  if (flags.transactionLogDecoder) return INTERNAL_TOPIC_DECODERS.__transaction_state;
  if (flags.clusterMetadataDecoder) return INTERNAL_TOPIC_DECODERS.__cluster_metadata;
  if (flags.remoteLogMetadataDecoder) {
    throw badSetting(
      '--remote-log-metadata-decoder prints Java objects, which needs a JVM; use kafka-dump-log.sh, or --json for the bytes.',
    );
  }
  if (flags.shareGroupStateDecoder) return INTERNAL_TOPIC_DECODERS.__share_group_state;
  if (flags.keyDecoderClass === undefined && flags.valueDecoderClass === undefined) return undefined;
  return plainDecoder(
    scalarDecoder('--key-decoder-class', flags.keyDecoderClass),
    scalarDecoder('--value-decoder-class', flags.valueDecoderClass),
  );
}

export function dumpOptions(operands: readonly string[], flags: DumpFlags): DumpOptions {
  const paths = [...(flags.files ?? []), ...operands];
  if (paths.length === 0) throw badSetting('Name a file or directory, as in: ottla dump ottla-data/orders-0');
  const decoder = namedDecoder(flags);
  const showsContents = Boolean(flags.printDataLog ?? flags.json ?? decoder);
  return {
    paths,
    matchesKafkaTool: flags.files !== undefined,
    json: flags.json ?? false,
    showsRecords: flags.deepIteration ?? showsContents,
    showsContents,
    showsSecrets: flags.showSecrets ?? false,
    skipsRecordMetadata: flags.skipRecordMetadata ?? false,
    decoder,
    maxBytes: flags.maxBytes,
    maxMessageBytes: flags.maxMessageSize ?? DEFAULT_MAX_MESSAGE_BYTES,
    indexMode: flags.indexSanityCheck ? 'sanity' : flags.verifyIndexOnly ? 'verify' : 'print',
  };
}
