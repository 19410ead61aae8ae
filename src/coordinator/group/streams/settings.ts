import type { BrokerConfig } from '../../../config/broker-config.ts';
import { splitList } from '../../../config/values.ts';
import type { MetadataImage } from '../../../metadata/image.ts';
import type { LastAssignmentConfig } from '../../../protocol/messages/streams-group-records.ts';
import { ModernGroupSettings } from '../modern/settings.ts';

export const STANDBY_REPLICAS = 'num.standby.replicas';
const RACK_TAGS = 'rack.aware.assignment.tags';

export class StreamsSettings extends ModernGroupSettings {
  constructor({ config, image }: { readonly config: BrokerConfig; readonly image: MetadataImage }) {
    super('streams', config, image);
  }

  /** Returns the heartbeat interval as it is under `--strict`. */
  fullHeartbeatIntervalMs(groupId: string): number {
    return this.heartbeatIntervalMs(groupId, Infinity, 0);
  }

  initialRebalanceDelayMs(groupId: string): number {
    const name = 'group.streams.initial.rebalance.delay.ms';
    const groupValue = this.groupNumber(groupId, 'initial.rebalance.delay.ms', 0, Infinity);
    return groupValue ?? (this.mayShorten(name) ? 0 : this.config.get(name));
  }

  taskOffsetIntervalMs(groupId: string): number {
    const minMs = this.config.get('group.streams.min.task.offset.interval.ms');
    const groupValue = this.groupNumber(groupId, 'task.offset.interval.ms', minMs, Infinity);
    return groupValue ?? this.config.get('group.streams.task.offset.interval.ms');
  }

  acceptableRecoveryLag(groupId: string): bigint {
    const text = this.groupText(groupId, 'acceptable.recovery.lag');
    return BigInt(text ?? this.config.get('group.streams.acceptable.recovery.lag'));
  }

  /** Returns the keys of the client tags that each member should have. */
  rackTags(groupId: string): readonly string[] {
    const text = this.groupText(groupId, RACK_TAGS);
    return text === undefined ? this.config.get(`group.streams.${RACK_TAGS}`) : splitList(text);
  }

  /** Returns the settings that the group stores with its epoch, because a change of them calls for a new assignment. */
  assignmentConfigs(groupId: string): LastAssignmentConfig[] {
    const max = this.config.get('group.streams.max.standby.replicas');
    const standbys =
      this.groupNumber(groupId, STANDBY_REPLICAS, 0, max) ??
      this.config.get(`group.streams.${STANDBY_REPLICAS}`);
    const tags = this.rackTags(groupId);
    const configs = [{ key: STANDBY_REPLICAS, value: String(standbys) }];
    return tags.length > 0 ? [...configs, { key: RACK_TAGS, value: tags.join(',') }] : configs;
  }
}
