import { Context } from '../harness/context.ts';
import { newRunPrefix, type Target } from '../harness/target.ts';
import { CELLS, type CellName } from './cells/index.ts';
import type { Installed } from './install.ts';
import { Program } from './program.ts';

/** Two programs of one client, which run cells one after another: a JVM takes longer to start than a cell to run. */
export class Pair {
  readonly #installed: Installed;
  readonly #target: Target;
  readonly #prefix: string;
  #programs: [Program, Program] | undefined;
  #cellCount = 0;

  /** Every topic and group that it makes starts with `prefix`. */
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
      // They may be stuck in a call, or half open.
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
