/** The notices above every page: whatever makes the broker behave unlike a healthy one. */
import { Clock, RefreshCw, ServerOff, Unplug, Zap } from 'lucide-preact';
import type { JSX } from 'preact';
import { useRef } from 'preact/hooks';
import { Link } from 'wouter-preact';
import type { ActiveFault, Broker } from '../api/types.ts';
import { describeFault, removeFaults } from '../pages/controls/fault-actions.ts';
import { Button } from '../ui/button.tsx';
import { formatDuration, plural } from '../ui/format.ts';

const MAX_NAMED_FAULTS = 2;

function FaultBanner({ faults }: { faults: ActiveFault[] }): JSX.Element {
  const isAlone = faults.length === 1;
  const more = faults.length - MAX_NAMED_FAULTS;
  return (
    <div class="banner warn" role="region" aria-label="Active faults">
      <Zap />
      <p class="ellipsis">
        <Link href="/controls">
          <strong>{isAlone ? 'A fault is active' : `${faults.length} faults are active`}</strong>
        </Link>
        : {faults.slice(0, MAX_NAMED_FAULTS).map(describeFault).join('; ')}
        {more > 0 && `; and ${more} more`}.
      </p>
      <span class="nowrap small">
        {plural(
          faults.reduce((sum, { hits }) => sum + hits, 0),
          'hit',
        )}
      </span>
      <Button size="small" onClick={() => void removeFaults(isAlone ? faults[0] : undefined)}>
        {isAlone ? 'Remove fault' : 'Remove all'}
      </Button>
    </div>
  );
}

function StateBanner({ broker: { nodes, timeShiftMs, version } }: { broker: Broker }): JSX.Element | null {
  const firstVersion = useRef(version).current;
  const unwell = nodes.filter(({ state }) => state !== 'up');
  if (unwell.length === 0 && timeShiftMs === 0 && version === firstVersion) return null;
  return (
    <div class="banner neutral" role="region" aria-label="State of the broker">
      {unwell.map(({ id, state }) => (
        <Link key={id} href="/controls">
          <ServerOff /> Node {id} is {state}
        </Link>
      ))}
      {timeShiftMs > 0 && (
        <Link href="/controls">
          <Clock /> The broker's clock is {formatDuration(timeShiftMs)} ahead
        </Link>
      )}
      {version !== firstVersion && (
        <span>
          <RefreshCw /> The broker is now Ottla {version}. Reload the page to get its console.
        </span>
      )}
    </div>
  );
}

export function Banners({
  broker,
  isReachable,
}: {
  broker: Broker | undefined;
  isReachable: boolean;
}): JSX.Element {
  return (
    <div class="banners">
      {!isReachable && (
        <div class="banner danger" role="alert">
          <Unplug />
          <p>
            <strong>The broker does not answer.</strong> This page shows what it last knew, and reconnects by
            itself.
          </p>
        </div>
      )}
      {isReachable && broker && broker.activeFaults.length > 0 && (
        <FaultBanner faults={broker.activeFaults} />
      )}
      {broker && <StateBanner broker={broker} />}
    </div>
  );
}
