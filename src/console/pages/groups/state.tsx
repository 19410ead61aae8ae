import type { JSX } from 'preact';
import { Badge } from '../../ui/states.tsx';

/** The first two states are those of the classic protocol, and the others those of KIP-848. */
const REBALANCING = ['PreparingRebalance', 'CompletingRebalance', 'Assigning', 'Reconciling'];

export const isRebalancing = (state: string | undefined): boolean => REBALANCING.includes(state ?? '');

export function GroupState({ state }: { state: string }): JSX.Element {
  return (
    <Badge
      tone={state === 'Stable' ? 'ok' : isRebalancing(state) || state === 'NotReady' ? 'warn' : 'neutral'}
    >
      {state}
    </Badge>
  );
}
