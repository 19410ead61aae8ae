import { UserError } from '../host/errors.ts';

/** A file's bytes do not follow its format, and the broker cannot safely repair the file by itself. */
export class DamagedFileError extends UserError {
  constructor(path: string, position: number, problem: string, fix = 'Restore the file from a copy.') {
    super('OTTLA_DAMAGED_FILE', `${path} is damaged at byte ${position}: ${problem}. ${fix}`);
  }
}

/** The advice that an error message gives for a damaged offset, time or transaction index. */
export const REBUILD_INDEXES =
  'Stop the broker and delete .kafka_cleanshutdown and recovery-point-offset-checkpoint; the next start rebuilds it.';
