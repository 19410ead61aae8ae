import { UserError } from '../host/errors.ts';

/** Stored bytes that are not what their format allows, where no repair is safe. */
export class DamagedFileError extends UserError {
  constructor(path: string, position: number, problem: string, fix = 'Restore the file from a copy.') {
    super('OTTLA_DAMAGED_FILE', `${path} is damaged at byte ${position}: ${problem}. ${fix}`);
  }
}

/** The fix for an index of any kind. */
export const REBUILD_INDEXES =
  'Stop the broker and delete .kafka_cleanshutdown and recovery-point-offset-checkpoint; the next start rebuilds it.';
