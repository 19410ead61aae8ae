import { Context } from './context.ts';
import { newRunPrefix, prepareTarget } from './target.ts';
import type { Address } from './wire.ts';

/** Runs `work` with a scenario's context, for a test that started the broker itself. Names get no prefix. */
export async function withContext<T>(address: Address, work: (t: Context) => Promise<T>): Promise<T> {
  const t = new Context(await prepareTarget('other', address, newRunPrefix()), '', () => {});
  try {
    return await work(t);
  } finally {
    await t.close();
  }
}
