import './controls.css';
import type { JSX } from 'preact';
import { useRoute } from 'wouter-preact';
import { useBrokerQuery } from '../../api/queries.ts';
import { NotFound, Page } from '../../ui/page.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Faults } from './faults.tsx';
import { Nodes } from './nodes.tsx';
import { Snapshots } from './snapshots.tsx';
import { Upkeep } from './upkeep.tsx';

export function ControlsSection(): JSX.Element {
  const query = useBrokerQuery();
  if (!useRoute('/controls')[0]) return <NotFound />;
  return (
    <Page
      title="Controls"
      summary="Make things go wrong, and see what your clients do. The test kit has the same controls."
    >
      <Loaded query={query}>
        {(broker) => (
          <>
            {broker.form === 'local' && <Nodes nodes={broker.nodes} />}
            <Faults />
            <div class="columns">
              <Upkeep broker={broker} />
              {/* Kafka's controllers hold the metadata, which a snapshot would lack. */}
              {broker.form !== 'quorum' && <Snapshots />}
            </div>
            {broker.form === 'lone' && (
              <p class="muted small">
                To kill and isolate nodes here, start a local cluster: <code>npx ottla --brokers 3</code>
              </p>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}
