/**
 * The command-line flags of `ottla dump`. Except for `json` and `showSecrets`, they are the flags of
 * kafka-dump-log.sh.
 */
export interface DumpFlags {
  json?: true;
  showSecrets?: true;
  files?: string[];
  printDataLog?: true;
  deepIteration?: true;
  skipRecordMetadata?: true;
  maxBytes?: number;
  maxMessageSize?: number;
  verifyIndexOnly?: true;
  indexSanityCheck?: true;
  offsetsDecoder?: true;
  transactionLogDecoder?: true;
  clusterMetadataDecoder?: true;
  shareGroupStateDecoder?: true;
  remoteLogMetadataDecoder?: true;
  keyDecoderClass?: string | true;
  valueDecoderClass?: string | true;
}
