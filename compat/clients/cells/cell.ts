import type { Context } from '../../harness/context.ts';
import type { Program } from '../program.ts';

/** One feature, put to two closed programs of one client. `t` has names of the cell's own, and a raw client. */
export type Cell = (t: Context, first: Program, second: Program) => Promise<void>;
