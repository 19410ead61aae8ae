import type { BrokerConfig } from '../config/broker-config.ts';
import type { Clock } from '../host/clock.ts';
import type { MetadataImage } from '../metadata/image.ts';

export class Throttles {
  constructor(_config: BrokerConfig, _image: MetadataImage, _clock: Clock) {}
}
