/** Applies the settings that a seed gives to groups. A setting that the group already has is left as it is. */
import type { View } from '../../cluster/view.ts';
import type { BrokerConfig } from '../../config/broker-config.ts';
import { groupConfigProblem } from '../../config/group-config.ts';
import { ResourceType } from '../../metadata/image.ts';
import { alterGroupSettings } from '../local/settings.ts';
import type { SeedGroup } from './read.ts';
import { badSeed } from './source.ts';

export function checkGroups(broker: BrokerConfig, groups: readonly SeedGroup[]): void {
  for (const { place, config } of groups) {
    const problem = groupConfigProblem(broker, new Map(Object.entries(config)));
    if (problem) throw badSeed(place, problem);
  }
}

export async function seedGroups(view: View, groups: readonly SeedGroup[]): Promise<void> {
  for (const { name, config } of groups) {
    const present = view.image.configs(ResourceType.GROUP, name);
    const missing = Object.entries(config).filter(([setting]) => !present.has(setting));
    if (missing.length > 0) await alterGroupSettings(view, name, Object.fromEntries(missing));
  }
}
