/** All but `json` and `showSecrets` are kafka-dump-log.sh's. */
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
