import type { Finding } from '../../src/activity/types.ts';
import { Context } from '../harness/context.ts';
import { newRunPrefix, type Target } from '../harness/target.ts';
import { CELLS, type CellName } from './cells/index.ts';
import type { Installed } from './install.ts';
import { Program } from './program.ts';

/** The mistakes that cells make on purpose, as the codes of their findings. `configs` writes past a limit that it has set. */
const PROVOKED: Partial<Record<CellName, string>> = { configs: 'write-refused' };

/**
 * Two programs of one client, which are reused for cell after cell, because a JVM takes longer to start than a cell
 * takes to run.
 */
export class Pair {
  readonly #installed: Installed;
  readonly #target: Target;
  readonly #prefix: string;
  readonly #provoked: { code: string; prefix: string }[] = [];
  #programs: [Program, Program] | undefined;
  #cellCount = 0;

  /** The name of every topic and group that the cells create starts with `prefix`. */
  constructor(installed: Installed, target: Target, prefix = newRunPrefix()) {
    this.#installed = installed;
    this.#target = target;
    this.#prefix = prefix;
  }

  /** Rejects if the cell fails. */
  async run(cell: CellName): Promise<void> {
    const start = (): Program => new Program(this.#installed, this.#target.address);
    const programs = (this.#programs ??= [start(), start()]);
    const prefix = `${this.#prefix}${++this.#cellCount}-`;
    const code = PROVOKED[cell];
    if (code) this.#provoked.push({ code, prefix });
    const t = new Context(this.#target, prefix, () => {});
    try {
      await CELLS[cell](t, ...programs);
      await Promise.all(programs.map((program) => program.close()));
    } catch (error) {
      // After a failure the programs may be stuck in a call or half open, so they are not reused.
      await this.end();
      throw error;
    } finally {
      await t.close();
    }
  }

  /** Whether a cell of this pair has caused the finding on purpose. */
  hasProvoked({ code, topics }: Finding): boolean {
    return this.#provoked.some((each) => each.code === code && topics[0]?.startsWith(each.prefix));
  }

  async end(): Promise<void> {
    const programs = this.#programs ?? [];
    this.#programs = undefined;
    await Promise.all(programs.map((program) => program.end()));
  }
}
