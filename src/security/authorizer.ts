import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { Logger } from '../host/logger.ts';
import type { MetadataImage } from '../metadata/image.ts';

export type Authorizer = object;

export function authorizerOf(
  config: BrokerConfig,
  _image: MetadataImage,
  _logger: Logger,
  _clock: Clock,
): Authorizer | undefined {
  return config.authorizer;
}
