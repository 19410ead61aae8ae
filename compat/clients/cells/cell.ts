import type { Context } from '../../harness/context.ts';
import type { Program } from '../program.ts';

/**
 * A test of one feature, run with two programs of one client that are not open yet. `t` provides names that are unique
 * to the cell, and a raw client.
 */
export type Cell = (t: Context, first: Program, second: Program) => Promise<void>;
