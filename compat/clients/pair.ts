import { Context } from '../harness/context.ts';
import { newRunPrefix, type Target } from '../harness/target.ts';
import { CELLS, type CellName } from './cells/index.ts';
import type { Installed } from './install.ts';
import { Program } from './program.ts';

/**
 * Two programs of one client, which are reused for cell after cell, because a JVM takes longer to start than a cell
 * takes to run.
 */
export class Pair {
  readonly #installed: Installed;
  readonly #target: Target;
  readonly #prefix: string;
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
    const t = new Context(this.#target, `${this.#prefix}${++this.#cellCount}-`, () => {});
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

  async end(): Promise<void> {
    const programs = this.#programs ?? [];
    this.#programs = undefined;
    await Promise.all(programs.map((program) => program.end()));
  }
}
