/** What the list of faults and the banner above every page share. */
import { call } from '../../api/client.ts';
import type { FaultOptions } from '../../api/types.ts';
import { formatCount, formatDuration, visible } from '../../ui/format.ts';
import { act } from '../../ui/toasts.tsx';

export function describeEffect({ api, error, delayMs, disconnect }: FaultOptions): string {
  if (error !== undefined) return `${api} fails with ${error}`;
  if (delayMs !== undefined) return `${api} waits ${formatDuration(delayMs)}`;
  return `${api} loses its ${disconnect === 'before' ? 'request' : 'response'}`;
}

export function describeFault(fault: FaultOptions): string {
  const { topic, partition, group, clientId, times } = fault;
  const scope = Object.entries({ topic, partition, group, client: clientId })
    .filter(([, name]) => name !== undefined)
    .map(([noun, name]) => `${noun} ${visible(String(name))}`);
  const limit = times === undefined ? '' : times === 1 ? ', once' : `, ${formatCount(times)} times`;
  return `${describeEffect(fault)}${scope.length > 0 ? ` for ${scope.join(', ')}` : ''}${limit}`;
}

export async function addFault(body: FaultOptions): Promise<string> {
  await call('POST /api/faults', { body });
  return `Added a fault: ${describeFault(body)}.`;
}

/** Removes one fault, or else all. */
export const removeFaults = (fault?: { id: number }): Promise<void> =>
  act(async () => {
    await (fault ? call('DELETE /api/faults/{id}', { id: fault.id }) : call('DELETE /api/faults', {}));
    return fault ? 'Removed the fault.' : 'Removed all faults.';
  });
