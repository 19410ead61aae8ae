/** The controls that make the broker do now what it would otherwise do later: expire, compact and restart. */
import { Clock, type LucideIcon, RotateCw, Shrink } from 'lucide-preact';
import type { ComponentType, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { call } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import type { Broker } from '../../api/types.ts';
import { Button } from '../../ui/button.tsx';
import { FormDialog, textOf } from '../../ui/dialog.tsx';
import { Checkbox, Field } from '../../ui/form.tsx';
import { formatDuration } from '../../ui/format.ts';
import { Card } from '../../ui/page.tsx';
import { Loaded, Notice } from '../../ui/states.tsx';
import { readDuration } from '../../ui/units.ts';
import { COMPACTION_EFFECT } from '../topics/actions.tsx';

interface DialogProps {
  broker: Broker;
  onClose: () => void;
}

function AdvanceDialog({ onClose }: DialogProps): JSX.Element {
  async function advance(form: FormData): Promise<string> {
    const ms = readDuration(textOf(form, 'by'));
    await call('POST /api/time/advance', { body: { ms } });
    return `Advanced the broker's clock by ${formatDuration(ms)}.`;
  }
  return (
    <FormDialog
      destructive
      title="Advance the clock, and delete what expires?"
      submitLabel="Advance time"
      onSubmit={advance}
      onClose={onClose}
    >
      <Field label="Advance by" hint="Such as 90 s, 12 h or 8 d.">
        <input name="by" required autocomplete="off" defaultValue="1 h" />
      </Field>
      <p>
        Records and committed offsets that are then past their retention are deleted, and overdue transactions
        are aborted. The clock cannot be turned back. Clients keep their own, so their new records look that
        much older to the broker.
      </p>
    </FormDialog>
  );
}

function CompactDialog({ onClose }: DialogProps): JSX.Element {
  const query = useApi('GET /api/topics', {});
  const names = query.data?.topics.filter(({ isCompacted }) => isCompacted).map(({ topic }) => topic) ?? [];
  const [chosen, choose] = useState('');
  const topic = names.includes(chosen) ? chosen : names[0];
  async function compact(): Promise<string> {
    await call('POST /api/topics/{topic}/compact', { topic: topic! });
    return `Compacted the topic ${topic}.`;
  }
  return (
    <FormDialog
      destructive
      title={topic === undefined ? 'Compact a topic' : `Compact the topic ${topic}?`}
      submitLabel="Compact topic"
      canSubmit={topic !== undefined}
      onSubmit={compact}
      onClose={onClose}
    >
      <Loaded query={query}>
        {() =>
          topic === undefined ? (
            <Notice tone="info">
              No topic is compacted. Set <code>cleanup.policy</code> to <code>compact</code> in a topic's
              settings first.
            </Notice>
          ) : (
            <>
              <Field label="Topic">
                <select value={topic} onChange={(event) => choose(event.currentTarget.value)}>
                  {names.map((name) => (
                    <option key={name}>{name}</option>
                  ))}
                </select>
              </Field>
              <p>{COMPACTION_EFFECT}</p>
            </>
          )
        }
      </Loaded>
    </FormDialog>
  );
}

function RestartDialog({ broker, onClose }: DialogProps): JSX.Element {
  const [crash, setCrash] = useState(false);
  const noun = broker.form === 'local' ? 'cluster' : 'broker';
  async function restart(): Promise<string> {
    await call('POST /api/restart', { body: { crash } });
    return `Restarted the ${noun}${crash ? ' after a crash' : ''}.`;
  }
  return (
    <FormDialog
      title={`Restart the ${noun}?`}
      submitLabel={`Restart ${noun}`}
      onSubmit={restart}
      onClose={onClose}
    >
      <p>Every client loses its connection. The ports, the data and the members' sessions stay.</p>
      <Checkbox
        label="Crash: write nothing at the stop, and recover the logs at the start"
        checked={crash}
        onChange={setCrash}
      />
    </FormDialog>
  );
}

const CONTROLS: { label: string; icon: LucideIcon; hint: string; dialog: ComponentType<DialogProps> }[] = [
  {
    label: 'Advance time',
    icon: Clock,
    hint: 'Applies retention, transaction timeouts and expiry at once.',
    dialog: AdvanceDialog,
  },
  { label: 'Compact', icon: Shrink, hint: 'Rolls and cleans a compacted topic now.', dialog: CompactDialog },
  {
    label: 'Restart',
    icon: RotateCw,
    hint: 'Stops or crashes the broker, and starts it again.',
    dialog: RestartDialog,
  },
];

export function Upkeep({ broker }: { broker: Broker }): JSX.Element {
  const [opened, open] = useState<(typeof CONTROLS)[number]>();
  return (
    <Card title="Time and restarts">
      {CONTROLS.map((control) => (
        <div key={control.label} class="controls-line">
          <Button icon={control.icon} onClick={() => open(control)}>
            {control.label}
          </Button>
          <p class="muted">{control.hint}</p>
        </div>
      ))}
      {opened && <opened.dialog broker={broker} onClose={() => open(undefined)} />}
    </Card>
  );
}
