/** The topic settings that apply when a produced batch is validated. */
export interface BatchRules {
  compact: boolean;
  compressionType: 'producer' | 'uncompressed' | 'gzip' | 'snappy' | 'lz4' | 'zstd';
  compressionGzipLevel: number;
  compressionZstdLevel: number;
  maxMessageBytes: number;
  /** The limit on the decompressed size of one record in a compressed batch. */
  maxDecompressedMessageBytes?: number;
  messageTimestampType: 'CreateTime' | 'LogAppendTime';
  messageTimestampBeforeMaxMs: number;
  messageTimestampAfterMaxMs: number;
}
