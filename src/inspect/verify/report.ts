import { messageOf, systemErrorCode } from '../../host/errors.ts';

/**
 * The most faults that are shown for one file. A single cause, such as a misnamed segment, can produce a
 * fault for every batch.
 */
export const MAX_FAULTS_PER_FILE = 10;

export interface Finding {
  /** A fault makes the verification fail. A note is only information. */
  readonly severity: 'fault' | 'note';
  readonly file: string;
  /** The byte position in the file, or undefined if the finding is about a whole file or directory. */
  readonly position: number | undefined;
  readonly text: string;
}

/** Counts the faults, and passes each finding to `show` as soon as it is reported. */
export class Report {
  faultCount = 0;
  readonly #show: (finding: Finding) => void;
  readonly #faultsByFile = new Map<string, number>();

  constructor(show: (finding: Finding) => void) {
    this.#show = show;
  }

  get faultyFileCount(): number {
    return this.#faultsByFile.size;
  }

  fault(file: string, position: number | undefined, problem: string, fix: string): void {
    const inFile = (this.#faultsByFile.get(file) ?? 0) + 1;
    this.#faultsByFile.set(file, inFile);
    this.faultCount++;
    if (inFile <= MAX_FAULTS_PER_FILE)
      this.#show({ severity: 'fault', file, position, text: `${problem}. ${fix}`.trimEnd() });
  }

  note(file: string, remark: string, position?: number): void {
    this.#show({ severity: 'note', file, position, text: `${remark}.` });
  }

  /**
   * Returns the result of `read`. If the OS cannot read the file, this reports a fault and returns undefined,
   * so that the other files are still checked.
   */
  tryRead<T>(file: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      const code = systemErrorCode(error);
      if (code === undefined) throw error;
      const fix =
        code === 'ENOENT'
          ? 'If a broker is running on this directory, stop it and verify again.'
          : 'Check its permissions, its file type and the disk.';
      this.fault(file, undefined, `the path cannot be read (${messageOf(error)})`, fix);
      return undefined;
    }
  }

  finish(): void {
    for (const [file, faults] of this.#faultsByFile) {
      if (faults > MAX_FAULTS_PER_FILE)
        this.note(file, `only the first ${MAX_FAULTS_PER_FILE} of its ${faults} faults are shown`);
    }
  }
}
