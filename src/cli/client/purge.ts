/** `ottla topics purge`. */
import type { SettingChanges } from '../../admin/remote/alter-topic.ts';
import { purgeTopic, type SettingsGuard } from '../../admin/remote/purge.ts';
import { ClientError } from '../../client/errors.ts';
import { UserError } from '../../host/errors.ts';
import { quote } from '../../host/wording.ts';
import type { Session } from './session.ts';
import { printResult } from './table.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'];
const SLOW_STEP_MS = 3000;

function restoreCommand(topic: string, original: SettingChanges): string {
  const flags = [...original].map(([name, value]) =>
    value === null ? `--delete-config ${name}` : `--config ${name}=${value}`,
  );
  return `ottla topics alter ${topic} ${flags.join(' ')}`;
}

/**
 * Holds off signals until the topic has its settings back. A user who sees no progress may kill the process outright, so
 * after a signal or a delay, the command that restores the settings is printed.
 */
function settingsGuard({ output }: Session, topic: string): SettingsGuard {
  return async (original, step) => {
    const command = restoreCommand(topic, original);
    const explain = (): void =>
      void output.printError(
        `The purge has changed the settings of ${topic}, and puts them back before it ends. If you kill it, purge again, or run: ${command}`,
      );
    let received: string | undefined;
    const hold = (signal: string): void => {
      if (received === undefined) explain();
      received = signal;
    };
    const timer = setTimeout(explain, SLOW_STEP_MS);
    for (const signal of STOP_SIGNALS) process.on(signal, hold);
    try {
      await step();
    } catch (error) {
      if (!(error instanceof ClientError) || error.kind !== 'settings-not-restored') throw error;
      const state = `${topic} may still have the settings of the purge, under which no record expires`;
      throw new UserError(
        error.code,
        `${error.problem}. Topic ${state}; purge it again, or put its own back with: ${command}`,
      );
    } finally {
      clearTimeout(timer);
      for (const signal of STOP_SIGNALS) process.off(signal, hold);
    }
    if (received === undefined) return;
    throw new UserError(
      'OTTLA_INTERRUPTED',
      `Stopped by ${received}. Topic ${topic} is empty and has its settings; purge it again to move its groups' offsets.`,
    );
  };
}

export async function purge(session: Session, topic: string): Promise<void> {
  const { cluster, output } = session;
  const groups = await purgeTopic(cluster, topic, settingsGuard(session, topic));
  printResult(session, { topic, purged: true, ...groups }, `Purged topic ${topic}.`);
  if (session.flags.json) return;
  for (const group of groups.movedGroups)
    output.line(`Moved the offsets of group ${quote(group)} to the new start.`);
  for (const group of groups.unmovedGroups)
    output.line(
      `Group ${quote(group)} has members or may not be changed, so its offsets stay before the new start. A consumer that starts there applies auto.offset.reset.`,
    );
}
