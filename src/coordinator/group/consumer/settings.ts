import type { BrokerConfig } from '../../../config/broker-config.ts';
import type { Logger } from '../../../host/logger.ts';
import type { MetadataImage } from '../../../metadata/image.ts';
import type { Assignor } from '../modern/assignor.ts';
import { ModernGroupSettings } from '../modern/settings.ts';
import { resolveAssignors } from './assignors/index.ts';

export class ConsumerSettings extends ModernGroupSettings {
  /** The assignors in `group.consumer.assignors`. The first one is the default. */
  readonly assignors: readonly Assignor[];

  constructor(config: BrokerConfig, image: MetadataImage, logger: Logger) {
    super('consumer', config, image);
    this.assignors = resolveAssignors(config.get('group.consumer.assignors'), logger);
  }

  get isEnabled(): boolean {
    const protocols = this.config.get('group.coordinator.rebalance.protocols');
    return protocols.includes('consumer') && this.image.featureLevel('group.version') >= 1;
  }

  allowsMigration(migration: 'UPGRADE' | 'DOWNGRADE'): boolean {
    const policy = this.config.get('group.consumer.migration.policy').toUpperCase();
    return policy === migration || policy === 'BIDIRECTIONAL';
  }
}
