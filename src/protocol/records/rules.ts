/** The settings of a topic that bear on a client's batch. */
export interface BatchRules {
  compact: boolean;
  compressionType: 'producer' | 'uncompressed' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
  compressionGzipLevel: number;
  compressionZstdLevel: number;
  maxMessageBytes: number;
  /** The most that one record of a compressed batch may take when inflated. */
  maxDecompressedMessageBytes?: number;
  messageTimestampType: 'CreateTime' | 'LogAppendTime';
  messageTimestampBeforeMaxMs: number;
  messageTimestampAfterMaxMs: number;
}
