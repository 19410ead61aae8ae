import { onTestFinished } from 'vitest';
import type { Broker } from '../harness/broker.ts';

/** Disposes of the broker when the running test ends. */
export async function disposed(launching: Promise<Broker>): Promise<Broker> {
  const broker = await launching;
  onTestFinished(() => broker.dispose());
  return broker;
}
