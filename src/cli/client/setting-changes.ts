/** The flags `--config` and `--delete-config`, which `topics alter` and `groups alter` share. */
import type { SettingChanges } from '../../admin/remote/alter-topic.ts';
import { badSetting } from '../../config/errors.ts';
import { escapeControls, quote } from '../../host/wording.ts';
import type { NameValuePair } from './flags.ts';
import type { Session } from './session.ts';

export interface SettingFlags {
  config?: NameValuePair[];
  deleteConfig?: string[];
}

export function settingChanges({ config = [], deleteConfig = [] }: SettingFlags): SettingChanges {
  const changes = new Map<string, string | null>();
  for (const [name, value] of [...config, ...deleteConfig.map((each) => [each, null] as const)]) {
    if (changes.has(name)) throw badSetting(`The setting ${quote(name)} is named twice; keep one.`);
    changes.set(name, value);
  }
  return changes;
}

export function printChanges({ output }: Session, owner: string, changes: SettingChanges): void {
  for (const [name, value] of changes)
    output.line(
      escapeControls(value === null ? `Removed ${name} from ${owner}.` : `Set ${name}=${value} on ${owner}.`),
    );
}
