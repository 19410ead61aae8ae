import type { Host } from '../host/host.ts';
import type { Logger } from '../host/logger.ts';
import type { FileCache } from './file-cache.ts';
import type { Trash } from './trash.ts';

/** The services that all the logs of a broker share. */
export interface StorageContext extends Host {
  readonly files: FileCache;
  readonly trash: Trash;
  readonly logger: Logger;
  readonly producerExpirationMs: number;
}
